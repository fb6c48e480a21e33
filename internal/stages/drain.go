package stages

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Drain returns the Plan that cancels src, and completes, when stop ends.
func Drain[T any](stop context.Context, src *stream.Plan[T]) *stream.Plan[T] {
	return stream.Wire(meta.Stage{Name: "DrainOn", Upstream: src, Keeps: meta.Detached | meta.Streams | meta.Patient}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		d := &drainer{stop: stop, below: sc, facts: src.Facts(), down: down.Ender}
		if src.Facts().MayLose() {
			sc = d.losses.Track(sc)
		}
		d.scope.Extend(sc, scope.Stoppable)
		d.up = src.Attach(&d.scope, stream.To(func(v T) bool {
			taken := down.Next(v)
			if stop.Err() != nil { // without waiting for the watcher's goroutine
				d.halt()
			}
			return taken
		}, d))
		return d
	})
}

type drainer struct {
	scope     scope.Scope
	below     *scope.Scope
	facts     meta.Facts
	losses    scope.Losses
	stop      context.Context
	up        stream.Subscription
	down      scope.Ender
	watch     sync.Once
	unwatch   func() bool
	cancelled atomic.Bool
}

func (d *drainer) halt() {
	defer d.up.Cancel()
	d.scope.Stop(scope.ErrDrained)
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
	defer d.up.Cancel()
	d.scope.Stop(nil)
}

func (d *drainer) End(outcome error) {
	d.watch.Do(func() {})
	if d.unwatch != nil {
		d.unwatch()
	}
	wanted := !d.cancelled.Load() && d.below.Err() == nil
	defer d.scope.Stop(nil)
	if wanted && d.stop.Err() != nil && fault.IsOnly(outcome, context.Canceled) && !scope.IsFailedRelease(outcome) {
		endWherePinned(d.below, d.facts, d.down, d.verdict())
	} else {
		d.down.End(outcome)
	}
}

// verdict is the outcome of a drain.
func (d *drainer) verdict() error {
	if lost := d.losses.Take(); lost != "" {
		return fmt.Errorf("%w: DrainOn stopped when %s; put it directly after the source, or take those elements with DoOnDiscard", millrace.ErrLost, lost)
	}
	return nil
}
