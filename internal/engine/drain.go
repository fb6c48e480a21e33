package engine

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// errDrained is the cause of a Scope whose source was told to stop producing.
var errDrained = fmt.Errorf("millrace: the stream is draining: %w", context.Canceled)

// Drain returns the Plan that cancels src, and completes, when stop ends.
func Drain[T any](stop context.Context, src *Plan[T]) *Plan[T] {
	return newCustom(Stage{Name: "DrainOn", Upstream: src}, Detached, func(scope *Scope, down Sink[T]) Subscription {
		d := &drainer{stop: stop, below: scope, down: down.Ender}
		d.scope.extend(scope, true)
		d.up = src.Attach(&d.scope, Sink[T]{func(v T) bool {
			taken := down.Next(v)
			if stop.Err() != nil { // without waiting for the watcher's goroutine
				d.halt()
			}
			return taken
		}, d})
		return d
	})
}

// Draining reports whether s has ended because a Drain below it was stopped. An
// element that was already being made is still wanted then.
func (s *Scope) Draining() bool { return errors.Is(s.Interruption(), errDrained) }

type drainer struct {
	scope     Scope
	below     *Scope
	stop      context.Context
	up        Subscription
	down      Ender
	watch     sync.Once
	unwatch   func() bool
	cancelled atomic.Bool
}

func (d *drainer) halt() {
	d.scope.stop(errDrained)
	d.up.Cancel()
}

func (d *drainer) Request(n int64) {
	if d.stop.Err() != nil {
		d.halt()
		return
	}
	d.watch.Do(func() { d.unwatch = context.AfterFunc(d.stop, d.halt) })
	d.up.Request(n)
}

func (d *drainer) Cancel() {
	d.cancelled.Store(true)
	d.scope.stop(nil)
	d.up.Cancel()
}

func (d *drainer) End(outcome error) {
	if d.watch.Do(func() {}); d.unwatch != nil {
		d.unwatch()
	}
	wanted := !d.cancelled.Load() && d.below.Err() == nil
	if wanted && d.stop.Err() != nil && fault.IsOnly(outcome, context.Canceled) {
		outcome = nil
	}
	defer d.scope.stop(nil)
	d.down.End(outcome)
}
