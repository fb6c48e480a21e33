package stream

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/scope"
)

// A trigger starts a subscription, and cancels it when its context ends.
//
// Until start, requests and cancellation are only noted. So no signal comes
// while the consumer is still being set up.
type trigger struct {
	up      Subscription
	early   atomic.Int64 // the demand so far, or one of the two states below
	unwatch func() bool
}

const (
	started        = -1
	cancelledEarly = -2
)

// start lets the stream run, with n more than was requested so far.
func (t *trigger) start(root *scope.Root, n int64) {
	if ctx := root.Context(); ctx.Err() != nil {
		t.cancel(root)
	} else if ctx.Done() != nil {
		t.unwatch = context.AfterFunc(ctx, func() { t.cancel(root) })
	}
	if early := t.early.Swap(started); early == cancelledEarly {
		t.up.Cancel()
	} else {
		t.up.Request(Plus(early, n))
	}
}

func (t *trigger) request(n int64) {
	for {
		switch early := t.early.Load(); {
		case early == started:
			t.up.Request(n)
			return
		case early == cancelledEarly, t.early.CompareAndSwap(early, Plus(early, n)):
			return
		}
	}
}

func (t *trigger) cancel(root *scope.Root) {
	defer t.cancelUpstream()
	root.Scope.Stop(nil)
}

func (t *trigger) cancelUpstream() {
	for {
		switch early := t.early.Load(); {
		case early == started:
			t.up.Cancel()
			return
		case t.early.CompareAndSwap(early, cancelledEarly):
			return
		}
	}
}

func (t *trigger) unwatchContext() {
	if t.unwatch != nil {
		t.unwatch()
	}
}
