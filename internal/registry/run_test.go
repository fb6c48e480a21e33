package registry

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/signaltest"
)

var errContextEnded = errors.New("planned end of the context")

const stuckAfter = 30 * time.Second

// A run is one subscription to a row, in a bubble of its own.
type run struct {
	*env
	row        row
	subscriber signaltest.Recorder[any]
	dropped    signaltest.Watched[error] // all that reached the hook
	context    context.Context
	endContext func()
	complaints []error
}

// play runs script, cancels what is left, and checks what must hold after any run.
func play(t *testing.T, r row, s scenario, script func(*run)) {
	t.Helper()
	if err := attempt(t, r, s, script); err != nil {
		t.Fatalf("%v\nin the scenario %+v", err, s)
	}
}

func attempt(t *testing.T, r row, s scenario, script func(*run)) (err error) {
	// A goroutine that spins, or waits for a mutex, stops the bubble's clock.
	defer time.AfterFunc(stuckAfter, func() {
		debug.SetTraceback("all")
		panic(fmt.Sprintf("%v is stuck in the scenario %+v", r.names, s))
	}).Stop()
	defer func() {
		if leak := recover(); leak != nil {
			err = errors.Join(err, fmt.Errorf("goroutines are left blocked: %v", leak))
		}
	}()
	synctest.Test(t, func(*testing.T) {
		ctx, cancel := context.WithCancel(context.Background())
		x := newRun(ctx, r, s)
		script(x)
		go x.subscriber.Cancel()
		x.settle()
		x.checkAftermath()
		cancel()
		x.settle()
		err = errors.Join(x.complaints...)
	})
	return err
}

func newRun(ctx context.Context, r row, s scenario) *run {
	x := &run{env: newEnv(ctx, s), row: r}
	x.ledger = new(ledger)
	x.ctx = streamctx.WithDroppedErrorHook(x.ctx, func(_ context.Context, err error) {
		x.dropped.Update(func(all *error) { *all = errors.Join(*all, err) })
	})
	ctx, cancel := context.WithCancelCause(x.ctx)
	x.context, x.endContext = ctx, func() { cancel(errContextEnded) }
	return x
}

func (x *run) expect(ok bool, format string, args ...any) {
	if !ok {
		x.complaints = append(x.complaints, fmt.Errorf(format, args...))
	}
}

// accounted returns the row's stream, with all that leaves it noted in the ledger.
func (x *run) accounted() flux.Flux[any] {
	f := x.row.build(x.env)
	if x.place == inSource {
		f = f.SubscribeOn(marked)
	}
	f = f.DoOnNext(func(v any) {
		_ = x.visit(inConsumer, false)
		x.ledger.noteAll(reflect.ValueOf(v), delivered)
	})
	if x.bare {
		return f
	}
	return f.DoOnDiscard(func(v any) {
		if x.slow {
			time.Sleep(time.Nanosecond) // lets a call that does not wait for this return first
		}
		x.ledger.noteAll(reflect.ValueOf(v), discarded)
	})
}

// Calls into the stream get goroutines of their own, which a Goexit may end.

func (x *run) subscribe() {
	go x.accounted().Subscribe(x.context, &x.subscriber)
	synctest.Wait()
}

func (x *run) request(n int64) {
	if n > 0 {
		go x.subscriber.Request(n)
	}
	x.settle()
}

// plenty is all that the row has, unless it is endless.
func (x *run) plenty() int64 {
	if x.row.is(endless) {
		return 10
	}
	return millrace.Unbounded
}

// drain subscribes and takes everything.
func (x *run) drain() {
	x.subscribe()
	x.request(x.plenty())
	x.expectEnd()
}

func (x *run) expectEnd() {
	if !x.row.is(endless) {
		ended := x.subscriber.Await(5000*tick, signaltest.Record[any].Ended)
		x.expect(ended, "the stream hangs after %d elements", x.subscriber.Get().Elements)
		synctest.Wait()
	}
}

// settle waits until the sources have stood still for longer than any row's delays.
func (x *run) settle() {
	for before, rounds := -1, 0; rounds < 100; rounds++ {
		time.Sleep(12 * tick)
		synctest.Wait()
		issued, settled := x.ledger.count()
		progress := issued + settled + int(x.subscriber.Get().Elements)
		if progress == before && x.running.Load() == 0 {
			return
		}
		before = progress
	}
}

func (x *run) outcome() error { return x.subscriber.Get().End.Err }

// expectReported wants an error that matches to have reached the subscriber or the hook.
func (x *run) expectReported(what string, matches func(error) bool) {
	x.expect(matches(x.outcome()) || matches(x.dropped.Get()),
		"%s reached neither the subscriber, which got %v, nor the hook", what, x.subscriber.Get().Signals)
}

func (x *run) checkAftermath() {
	breach := x.subscriber.Get().Breach
	x.expect(breach == nil, "%v", breach)
	unaccounted := x.ledger.audit(x.row.traits)
	x.expect(x.bare || unaccounted == nil, "%v; the subscriber got %v", unaccounted, x.subscriber.Get().Signals)
	if x.row.is(detached) {
		return
	}
	x.expect(x.open.Load() == 0, "%d subscriptions to sources are still open", x.open.Load())
	x.expect(!x.strayContext.Load(), "a callback's context lacks the subscriber's values")
	stats := x.pool.Stats()
	x.expect(stats.Running+stats.Queued == 0, "the scheduler is still busy: %+v", stats)
}
