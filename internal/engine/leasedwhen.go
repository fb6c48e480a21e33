package engine

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// LeasedWhen returns src, for one subscription, with a release that is itself a
// stream. That runs to its end under a live context. Since it may fail, as a commit
// can, completion does not go ahead of any callback that Block would wait for.
func LeasedWhen[T any](src *Plan[T], release func(outcome error) *Plan[struct{}]) *Plan[T] {
	return Wire(Stage{Name: "Lease", Upstream: src}, func(scope *Scope, down Sink[T]) Subscription {
		p := &patience{lease: newLease(scope, down.Ender, releaseStream(release))}
		p.work.owner, p.lease.patience, p.lease.above.scope.waiter = p, p, &p.work
		scope.waiter.hold()
		return src.Attach(&p.lease.above.scope, Sink[T]{down.Next, p})
	})
}

type releaseStream func(outcome error) *Plan[struct{}]

func (r releaseStream) Release(scope *Scope, outcome error, done Ender) {
	runToEnd(scope, r(outcome), done)
}

// patience keeps completion from a lease until the work above is idle.
type patience struct {
	work       work
	lease      *lease
	outlasting atomic.Int32
	waiting    atomic.Bool // whoever clears it passes the completion on
}

func (p *patience) End(outcome error) {
	defer p.work.release()
	if outcome == nil && p.work.extra.Load() > 0 {
		if p.waiting.Store(true); p.outlasting.Load() == 0 || !p.waiting.Swap(false) {
			return
		}
	}
	p.lease.End(outcome)
}

func (p *patience) idle() {
	defer p.lease.parent.waiter.release()
	p.resume()
}

// resume may be called behind a hub's gate, or on the scheduler of a straggler, so
// the stages below go on elsewhere.
func (p *patience) resume() {
	if !p.waiting.Swap(false) {
		return
	}
	p.resumeOn(cmp.Or(p.lease.parent.runsOn(), ownGoroutine))
}

func (p *patience) resumeOn(target *pool.Target) {
	scope := p.lease.parent
	hop := Func(func(context.Context) (struct{}, error) { return struct{}{}, nil })
	runToEnd(scope, SubscribeOn(hop, target), enderFunc(func(rejection error) {
		if rejection != nil && target != ownGoroutine { // the body has succeeded, and asked for no further task
			p.resumeOn(ownGoroutine)
			return
		}
		if rejection == nil && scope.Err() != nil { // the consumer is told of a failure, so nothing may commit
			rejection = ErrCancelled
		}
		p.lease.End(rejection)
	}))
}

// Outlast counts, up or down, the streams that a stage has sent and Holds for. The
// completion of a lease does not wait for Holds while one of them has no reader, or
// a reader outside that lease: it may well be waiting for the completion.
func (s *Scope) Outlast(reader *Scope, change int32) {
	for l := s.hooks.lease; l != nil && !l.covers(reader); l = l.parent.hooks.lease {
		if p := l.patience; p != nil && p.outlasting.Add(change) > 0 {
			p.resume()
		}
	}
}

func (l *lease) covers(s *Scope) bool {
	for ; s != nil && s.hooks.lease != nil; s = s.hooks.lease.parent {
		if s.hooks.lease == l {
			return true
		}
	}
	return false
}
