package engine

// LeasedWhen returns src, for one subscription, with a release that is itself a
// stream. That runs to its end under a live context. Since it may fail, as a commit
// can, completion does not go ahead of any callback that Block would wait for.
func LeasedWhen[T any](src *Plan[T], release func(outcome error) *Plan[struct{}]) *Plan[T] {
	return Wire(Stage{Name: "Lease", Upstream: src}, func(scope *Scope, down Sink[T]) Subscription {
		p := &patience{lease: newLease(scope, down.Ender, releaseStream(release))}
		p.work.owner, p.lease.scope.waiter = p, &p.work
		scope.waiter.hold()
		return src.Attach(&p.lease.scope, Sink[T]{down.Next, p})
	})
}

type releaseStream func(outcome error) *Plan[struct{}]

func (r releaseStream) Release(scope *Scope, outcome error, done Ender) {
	runToEnd(scope, r(outcome), done)
}

// patience keeps completion from a lease until the work above is idle.
type patience struct {
	work    work
	lease   *lease
	waiting bool
}

func (p *patience) End(outcome error) {
	defer p.work.release()
	if p.waiting = outcome == nil && !p.lease.outlasted.Load(); !p.waiting {
		p.lease.End(outcome)
	}
}

func (p *patience) idle() {
	defer p.lease.parent.waiter.release()
	if p.waiting {
		p.lease.End(nil)
	}
}

// Outlast says that the stage may Hold until the whole subscription has ended, so
// no end must wait for it. It is part of attaching.
func (s *Scope) Outlast() {
	for l := s.hooks.lease; l != nil; l = l.parent.hooks.lease {
		l.outlasted.Store(true)
	}
}
