package engine

import "github.com/millrace-go/millrace/internal/fault"

// Leased returns src, for one subscription, with a call of release once it has
// ended and every callback in it has really returned, even one that a Timeout
// gave up on. That is before the end is passed on if it can be, and then the
// result of release replaces the outcome. Otherwise a new error goes to the hook.
func Leased[T any](src *Plan[T], release func(outcome error) error) *Plan[T] {
	return newCustom(Stage{Name: "Lease", Upstream: src}, throughRelays|Single, func(scope *Scope, down Sink[T]) Subscription {
		l := &lease{parent: scope, down: down.Ender, release: release}
		l.work.owner = l
		scope.holdLease()
		return src.Attach(scope.withHooks(func(h *hooks) { h.lease = &l.work }), Sink[T]{down.Next, l})
	})
}

type lease struct {
	work    work
	parent  *Scope
	down    Ender
	release func(error) error
	outcome error
}

func (l *lease) End(outcome error) {
	l.outcome = outcome
	if l.work.drop() {
		l.settle(l.down.End)
	} else {
		l.down.End(outcome)
	}
}

func (l *lease) idle() {
	l.settle(func(err error) {
		if err != l.outcome { //nolint:errorlint // only the very same error was passed on already
			l.parent.Report(err)
		}
	})
}

func (l *lease) settle(then func(error)) {
	fault.Try(func() error { return l.release(l.outcome) }, func(err error) {
		defer then(err)
		l.parent.releaseLease()
	})
}
