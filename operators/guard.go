package operators

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/resilience"
)

// Guard subscribes to src once guard consents, and holds its permit until src
// has ended and every callback in it has returned.
func Guard[T any](src millrace.Publisher[T], guard resilience.Guard) millrace.Publisher[T] {
	if err := fault.Check("Guard").NotNil("guard", guard).Err; err != nil {
		return Error[T](err)
	}
	plan := engine.PlanOf(src)
	stage := engine.Stage{Name: "Guard", Upstream: plan}
	if plan.Is(engine.Detached) {
		stage.Traits = engine.Detached
	}
	return engine.Wire(stage, func(scope *engine.Scope, down engine.Sink[T]) engine.Subscription {
		p := &guardPassage[T]{guard: guard, src: plan, scope: scope, down: down, single: plan.Is(engine.Single)}
		// The lease spans the wait too, so that a permit which races a Cancel is returned.
		turns := engine.Turns(engine.Stage{Name: "Guard " + guard.String()}, p.choose)
		p.Subscription = engine.AttachLeased(scope, turns, engine.Sink[T]{Next: p.next, Ender: p}, p)
		return p
	})
}

// A guardPassage is one subscription's way through a guard. A Mono's value waits
// for the end, so that the stages below run after the permit is back.
type guardPassage[T any] struct {
	engine.Subscription
	guard resilience.Guard
	src   *engine.Plan[T]
	scope *engine.Scope
	down  engine.Sink[T]

	ticket    atomic.Pointer[permit.Ticket]
	cancelled atomic.Bool

	value                   T
	single, waiting, gotOne bool
}

func (p *guardPassage[T]) choose(turn engine.Turn) (*engine.Plan[T], error) {
	if turn.Index == 0 {
		ticket, err := permit.Enter(p.guard)
		if err != nil {
			return nil, err
		}
		p.ticket.Store(ticket)
		if p.waiting = ticket.Turn != nil; p.waiting {
			return guardWait[T](ticket), nil
		}
		return p.src, nil
	}
	if p.waiting && turn.Err == nil {
		p.waiting = false
		return p.src, nil
	}
	return nil, turn.Err
}

// guardWait completes when the ticket's turn has come.
func guardWait[T any](ticket *permit.Ticket) *engine.Plan[T] {
	return engine.NewMachine(engine.Stage{Name: "Guard"}, func(m *engine.Machine[T]) func() {
		m.OnStart = func() {
			stop := context.AfterFunc(ticket.Turn, func() { m.Post(func() {}) })
			m.OnClose = func(error) { stop() }
		}
		return func() {
			if ticket.Turn.Err() != nil {
				m.Close(ticket.Refusal())
			}
		}
	})
}

func (p *guardPassage[T]) next(v T) bool {
	if p.gotOne = true; p.single {
		p.value = v
		return true
	}
	return p.down.Next(v)
}

// Cancel records a timeout at once, for the callback that caused it may never return.
func (p *guardPassage[T]) Cancel() {
	p.cancelled.Store(true)
	if cause := p.scope.Interruption(); permit.IsTimeout(cause) {
		p.record(cause)
	}
	p.Subscription.Cancel()
}

func (p *guardPassage[T]) End(outcome error) {
	if p.gotOne && !engine.IsFailure(outcome) {
		p.record(nil)
	} else {
		p.record(permit.Verdict(p.scope, outcome))
	}
	if p.single && p.gotOne {
		if outcome != nil || p.cancelled.Load() {
			p.scope.Discard(p.value)
		} else if !fault.Guard(func() { p.down.Next(p.value) }, p.down.Ender.End) {
			return
		}
	}
	p.down.End(outcome)
}

func (p *guardPassage[T]) record(outcome error) {
	if ticket := p.ticket.Load(); ticket != nil && ticket.Record != nil {
		fault.Guard(func() { ticket.Record(outcome) }, p.scope.Report)
	}
}

func (p *guardPassage[T]) Release(_ *engine.Scope, _ error, done engine.Ender) {
	if ticket := p.ticket.Load(); ticket != nil {
		ticket.Leave()
	}
	done.End(nil)
}
