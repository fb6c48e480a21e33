package connect

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// blockedStart is how long a source may block in place before it counts as started.
const blockedStart = time.Second

// An announcer is a stream that calls announce if it has started without a signal.
// It has started when Subscribe returns, which includes the first request: that is
// when a guard refuses, or a callback that runs in place fails.
type announcer[T any] struct {
	src       flux.Flux[T]
	announce  func()
	signalled atomic.Bool
}

func newAnnouncer[T any](src millrace.Publisher[T], announce func()) *announcer[T] {
	a := &announcer[T]{announce: announce}
	a.src = flux.From(src).DoOnEach(func(flux.Signal[T]) { a.signalled.Store(true) })
	return a
}

func (a *announcer[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	defer time.AfterFunc(blockedStart, a.started).Stop()
	a.src.Subscribe(ctx, subscriber)
	a.started()
}

func (a *announcer[T]) started() {
	if !a.signalled.Load() {
		a.announce()
	}
}
