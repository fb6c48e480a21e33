package operators

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Listener watches one subscription. Any of its functions may be nil. Exactly
// one of OnComplete, OnError and OnCancel is called, and then Finally.
type Listener[T any] struct {
	OnRequest  func(n int64) // from any goroutine
	OnNext     func(element T)
	OnComplete func()
	OnError    func(err error)
	OnCancel   func() // from any goroutine; also when the context has ended
	// AfterTerminate is called when completion or an error has been passed on.
	AfterTerminate func()
	// Finally is called last, with nil, the error, or why it was cancelled: the
	// context's cause, or an error that matches context.Canceled.
	Finally func(outcome error)
}

// Tap shows each subscription's signals to the Listener that create makes for it.
func Tap[T any](src millrace.Publisher[T], create func(context.Context) Listener[T]) millrace.Publisher[T] {
	if create == nil {
		return missing[T]("Tap", "create")
	}
	return tapAs("Tap", src, create)
}

func tapAs[T any](name string, src millrace.Publisher[T], create func(context.Context) Listener[T]) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return deferAs(meta.Stage{Name: name, Upstream: plan}, func(sc *scope.Scope) millrace.Publisher[T] {
		return listen(name, plan, true, create(sc))
	})
}

// listen applies l to src, if the operator's function was given.
func listen[T any](name string, src millrace.Publisher[T], given bool, l Listener[T]) millrace.Publisher[T] {
	if !given {
		return missing[T](name, "fn")
	}
	return transparent(meta.Stage{Name: name}, src, func(r *stream.Relay[T]) func(T) bool {
		w := &listening[T]{Listener: &l, relay: r}
		r.OnCancel, r.OnEnd = w.cancel, w.end
		if l.OnRequest != nil {
			r.OnRequest = w.request
		}
		if l.AfterTerminate != nil || l.Finally != nil {
			r.After = w.after
		}
		return w.next
	})
}

type listening[T any] struct {
	*Listener[T]
	relay    *stream.Relay[T]
	over     atomic.Bool // a Cancel may race the end
	emitting bool        // if still set at the end, the error is a panic from below
	cause    error       // why it was cancelled, if it was
}

func (w *listening[T]) request(n, before int64) int64 {
	w.relay.Scope().Awaited(func() {
		if n > 0 && before != millrace.Unbounded && !w.over.Load() {
			w.OnRequest(n)
		}
	})
	return n
}

func (w *listening[T]) next(v T) bool {
	if w.OnNext != nil {
		w.OnNext(v)
	}
	w.emitting = true
	taken := w.relay.Emit(v)
	w.emitting = false
	if !taken && w.OnRequest != nil { // so that it sees the demand that replaces a dropped element
		w.relay.Request(1)
		return true
	}
	return taken
}

func (w *listening[T]) cancel() {
	w.relay.Scope().Awaited(func() {
		if !w.over.Swap(true) && w.OnCancel != nil {
			w.OnCancel()
		}
	})
}

func (w *listening[T]) end(outcome error) error {
	sc := w.relay.Scope()
	switch {
	case w.emitting || errors.Is(outcome, scope.ErrCancelled) || sc.Ended() || w.over.Swap(true):
		w.cause = sc.WhyCancelled()
		fault.Guard(w.cancel, sc.Report)
	case outcome == nil && w.OnComplete != nil:
		w.OnComplete()
	case outcome != nil && w.OnError != nil:
		w.OnError(outcome)
	}
	return outcome
}

func (w *listening[T]) after(outcome error) {
	if w.Finally != nil {
		defer w.Finally(cmp.Or(w.cause, outcome))
	}
	if w.cause == nil && w.AfterTerminate != nil {
		w.AfterTerminate()
	}
}

// Log writes each subscription's signals to logger, at level.
func Log[T any](src millrace.Publisher[T], logger *slog.Logger, level slog.Level) millrace.Publisher[T] {
	if logger == nil {
		return missing[T]("Log", "logger")
	}
	return tapAs("Log", src, func(ctx context.Context) Listener[T] {
		logger.LogAttrs(ctx, level, "subscribe")
		return Listener[T]{
			OnRequest: func(n int64) {
				demand := slog.Int64("n", n)
				if n == millrace.Unbounded {
					demand = slog.String("n", "unbounded")
				}
				logger.LogAttrs(ctx, level, "request", demand)
			},
			OnNext: func(v T) {
				if logger.Enabled(ctx, level) {
					logger.LogAttrs(ctx, level, "next", slog.Any("value", v))
				}
			},
			OnComplete: func() { logger.LogAttrs(ctx, level, "complete") },
			OnError:    func(err error) { logger.LogAttrs(ctx, level, "error", slog.Any("error", err)) },
			OnCancel:   func() { logger.LogAttrs(ctx, level, "cancel") },
		}
	})
}
