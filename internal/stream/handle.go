package stream

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Handle is a subscription that runs callbacks. Idle ones are kept by the
// hundred thousand, so it is one small allocation.
type Handle struct {
	subscription subscription
	onError      func(error)
	onComplete   func()
	done         atomic.Pointer[chan struct{}] // made at first need
}

// SubscribeFunc runs plan with unbounded demand. Any callback may be nil.
func SubscribeFunc[T any](ctx context.Context, plan *Plan[T], onNext func(T), onError func(error), onComplete func()) *Handle {
	h := newHandle(ctx, onError, onComplete)
	h.subscription.trigger.up = plan.Attach(&h.subscription.root.Scope, Receiver[T]{func(v T) bool {
		h.subscription.root.ForgetCommits()
		if onNext != nil {
			onNext(v)
		}
		return true
	}, (*handleReceiver)(h)})
	h.subscription.trigger.start(&h.subscription.root, millrace.Unbounded)
	return h
}

func newHandle(ctx context.Context, onError func(error), onComplete func()) *Handle {
	fault.Check("SubscribeFunc").Given("ctx", ctx != nil).Must()
	h := &Handle{onError: onError, onComplete: onComplete}
	h.subscription.root.Init(ctx, scope.Stoppable, (*handleReceiver)(h))
	return h
}

// Cancel stops the stream. Neither onError nor onComplete is called for it.
func (h *Handle) Cancel() { h.subscription.Cancel() }

// finished stands in for the channel of a Handle that nobody waited for in time.
var finished = func() *chan struct{} {
	done := make(chan struct{})
	close(done)
	return &done
}()

// Done is closed when the stream has ended and all its callbacks have returned.
func (h *Handle) Done() <-chan struct{} {
	if h.done.Load() == nil {
		h.done.CompareAndSwap(nil, new(make(chan struct{})))
	}
	return *h.done.Load()
}

// Wait waits for Done. It returns nil if the stream completed, its error if it
// failed, and context.Canceled if Cancel stopped it.
func (h *Handle) Wait() error {
	pool.Await(context.Background(), h.Done())
	if verdict := h.subscription.verdict.Load(); verdict != &scope.ErrCancelled {
		return *verdict
	}
	return context.Canceled
}

func (r *handleReceiver) Idle() {
	if !r.done.CompareAndSwap(nil, finished) {
		close(*r.done.Load())
	}
}

// handleReceiver keeps the signals out of a Handle's methods.
type handleReceiver Handle

func (r *handleReceiver) End(outcome error) { r.subscription.tell(r, outcome) }

func (r *handleReceiver) OnError(err error) {
	if r.onError != nil {
		r.onError(err)
	} else {
		r.subscription.root.Scope.Report(err)
	}
}

func (r *handleReceiver) OnComplete() {
	if r.onComplete != nil {
		r.onComplete()
	}
}
