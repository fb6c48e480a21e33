package delivery

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/permit"
)

// attempt returns fn as a function of items. A result takes over the receipt, and an
// error concludes it. A nil fn gives nil, which every operator refuses.
func attempt[T, R any](r *run, fn func(context.Context, T) (R, error)) func(context.Context, item[T]) (item[R], error) {
	if fn == nil {
		return nil
	}
	return func(ctx context.Context, it item[T]) (result item[R], err error) {
		if it = pruned(it); dropWithdrawn(it.receipt) {
			return result, millrace.ErrSkip
		}
		if r.windsDown && it.receipt.rejected() {
			it.receipt.release()
			return result, millrace.ErrSkip
		}
		returned := false
		defer r.failUnless(&returned)
		callCtx := ctx
		if r.calls != nil {
			var finish func()
			callCtx, finish = r.calls.begin(ctx, it.receipt)
			defer finish()
		}
		watch := r.watch()
		callCtx = watch.Over(callCtx)
		err = r.try(func() (err error) {
			result.value, err = fn(callCtx, it.value)
			return err
		})
		returned = true
		if err != nil {
			return result, r.skipOrFail(ctx, it.receipt, watch.Explain(err))
		}
		result.receipt = it.receipt
		return result, nil
	}
}

// expand returns fn as a function of items. The inner stream holds the receipt until it
// ends, and each of its values gets a count of its own. A nil fn gives nil.
func expand[T, R any, P millrace.Publisher[R]](r *run, fn func(T) P) func(item[T]) flux.Flux[item[R]] {
	if fn == nil {
		return nil
	}
	return func(it item[T]) flux.Flux[item[R]] {
		it = pruned(it)
		held := it.receipt
		if held.withdrawn() {
			held.reject(ErrUnfinished)
			return flux.Empty[item[R]]().DoOnComplete(held.release) // not sooner: a tracer reads the item first
		}
		returned := false
		defer r.failUnless(&returned)
		var inner flux.Flux[R]
		if err := r.try(func() error { inner = flux.From[R](fn(it.value)); return nil }); err != nil {
			inner = flux.Error[R](err)
		}
		returned = true
		watch := r.watch()
		if watch != nil {
			inner = inner.ContextWrite(watch.Over)
		}
		if r.calls != nil {
			inner = whileHeld(r.calls, inner, held)
		}
		return inner.
			Map(func(value R) item[R] {
				held.retain()
				return item[R]{value, held}
			}).
			DoOnComplete(held.release).
			OnErrorResume(func(err error) flux.Flux[item[R]] {
				return flux.Defer(func(ctx context.Context) flux.Flux[item[R]] {
					if err := r.conclude(ctx, held, watch.Explain(err)); err != nil {
						return flux.Error[item[R]](err)
					}
					return flux.Empty[item[R]]()
				})
			})
	}
}

// watch returns what notes the waits of one callback or inner stream, or nil if nobody would ask.
func (r *run) watch() *permit.Watch {
	if !r.hasHandler {
		return nil
	}
	return new(permit.Watch)
}

// skipOrFail is conclude for a callback, which must return an error in place of a result.
func (r *run) skipOrFail(ctx context.Context, held receipt, err error) error {
	counts := isFault(ctx, held, err)
	if fatal := r.conclude(ctx, held, err); fatal != nil {
		return fatal
	}
	if counts {
		return observe.Skip(ctx, err)
	}
	return millrace.ErrSkip
}

// isFault reports whether observers count err, which a callback has returned.
func isFault(ctx context.Context, held receipt, err error) bool {
	return ctx.Err() == nil && !errors.Is(err, millrace.ErrSkip) && !held.withdrawn()
}

// conclude releases the receipt of a value whose callback or inner stream gave err. It
// returns the error that fails the flow, or nil if the flow goes on or winds down.
func (r *run) conclude(ctx context.Context, held receipt, err error) error {
	skipped := errors.Is(err, millrace.ErrSkip)
	if ctx.Err() != nil { // no fault of the message, which stays unfinished
		if skipped {
			return context.Cause(ctx)
		}
		return err
	}
	goesOn := false
	defer r.failUnless(&goesOn)
	switch {
	case isPanic(err):
	case skipped:
		err = nil
	case held.withdrawn():
		held.reject(ErrUnfinished)
		err = nil
	default:
		err = r.try(func() error { return held.fail(ctx, err) })
	}
	if isPanic(err) { // of the callback or the handler
		held.reject(err)
	}
	held.release()
	goesOn = err == nil
	if !goesOn && r.windsDown {
		r.failLater(err)
		return nil
	}
	return err
}

// failUnless is deferred, so that it also sees a panic.
func (r *run) failUnless(ok *bool) {
	if !*ok {
		r.markFailed()
	}
}

func isPanic(err error) bool {
	_, is := errors.AsType[*millrace.PanicError](err)
	return is
}

// whileHeld returns inner for one subscription, which fails if held is withdrawn.
func whileHeld[T any](running *calls, inner flux.Flux[T], held receipt) flux.Flux[T] {
	finish := func() {}
	return inner.ContextWrite(func(ctx context.Context) context.Context {
		ctx, finish = running.begin(ctx, held)
		return ctx
	}).DoFinally(func(error) { finish() })
}
