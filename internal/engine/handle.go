package engine

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace"
)

// A Handle controls a running subscription.
type Handle struct {
	subscription Subscription
	mu           sync.Mutex
	done         chan struct{} // made at first need
	finished     bool
	err          error
}

// SubscribeFunc runs plan with unbounded demand. Any callback may be nil.
func SubscribeFunc[T any](ctx context.Context, plan *Plan[T], onNext func(T), onError func(error), onComplete func()) *Handle {
	c := &callbacks[T]{onNext: onNext, onError: onError, onComplete: onComplete}
	c.err = context.Canceled
	subscribe(ctx, plan, c, &c.Handle)
	return &c.Handle
}

// Cancel stops the stream. Neither onError nor onComplete is called for it.
func (h *Handle) Cancel() { h.subscription.Cancel() }

// Done is closed when the stream has ended and all its callbacks have returned.
func (h *Handle) Done() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.done == nil {
		if h.done = make(chan struct{}); h.finished {
			close(h.done)
		}
	}
	return h.done
}

// Wait waits for Done. It returns nil if the stream completed, its error if it
// failed, and context.Canceled if Cancel stopped it.
func (h *Handle) Wait() error {
	<-h.Done()
	return h.err
}

func (h *Handle) idle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.finished = true; h.done != nil {
		close(h.done)
	}
}

type callbacks[T any] struct {
	Handle
	onNext     func(T)
	onError    func(error)
	onComplete func()
}

func (c *callbacks[T]) OnSubscribe(s millrace.Subscription) {
	c.subscription = s
	s.Request(millrace.Unbounded)
}

func (c *callbacks[T]) OnNext(v T) {
	if c.onNext != nil {
		c.onNext(v)
	}
}

func (c *callbacks[T]) OnError(err error) {
	if c.err = err; c.onError != nil {
		c.onError(err)
	} else if s, ok := c.subscription.(*subscription); ok {
		s.scope.Report(err)
	}
}

func (c *callbacks[T]) OnComplete() {
	if c.err = nil; c.onComplete != nil {
		c.onComplete()
	}
}
