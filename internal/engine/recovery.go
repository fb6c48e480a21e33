package engine

import (
	"time"

	"github.com/millrace-go/millrace"
)

// Recovery is [Turns] for a stage whose first turn is src, and which completes if
// that does. As part of an [Attempt], choose is asked only after src has failed.
func Recovery[T any](name string, src *Plan[T], choose Chooser[T]) *Plan[T] {
	return newRecovery(name, src, turns[T]{choose: choose})
}

// StatefulRecovery is [Recovery] with a Chooser for each subscription.
func StatefulRecovery[T any](name string, src *Plan[T], setup func() Chooser[T]) *Plan[T] {
	return newRecovery(name, src, turns[T]{setup: setup})
}

func newRecovery[T any](name string, src *Plan[T], turns turns[T]) *Plan[T] {
	p := &recoveryPlan[T]{turns: turns, name: name, src: src}
	p.plan.op, p.plan.known = p, src.known.below(Detached)
	return &p.plan
}

type recoveryPlan[T any] struct {
	plan  Plan[T]
	turns turns[T]
	name  string
	src   *Plan[T]
}

func (p *recoveryPlan[T]) describe() Stage { return Stage{Name: p.name, Upstream: p.src} }

func (p *recoveryPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return p.turns.attach(&p.plan, scope, down)
}

func (p *recoveryPlan[T]) precaution() (Node, time.Duration) { return p.src, 0 }

func (p *recoveryPlan[T]) rejoin(scope *Scope, down Sink[T]) (last Subscription, call Ender) {
	s := p.turns.attach(&p.plan, scope, down)
	s.started, s.requested = true, millrace.Unbounded
	s.index, s.strayed = 1, true // its first turn is under way, on a scheduler
	above, nested := p.src.op.(*recoveryPlan[T])
	if !nested {
		return s, s
	}
	s.current, call = above.rejoin(scope, Sink[T]{s.next, s})
	return s, call
}
