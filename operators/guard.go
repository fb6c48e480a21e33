package operators

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/resilience"
)

// Guard subscribes to src once guard consents, and holds its permit until src
// has ended and every callback in it has returned.
func Guard[T any](src millrace.Publisher[T], guard resilience.Guard) millrace.Publisher[T] {
	if err := fault.Check("Guard").NotNil("guard", guard).Err; err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	if plan.Is(meta.Single) {
		return stream.FromNode(single.Guard(stream.ToNode(plan), guard))
	}
	stage := meta.Stage{Name: "Guard", Upstream: plan, Guard: guard.String(), Keeps: meta.Streams}
	if plan.Is(meta.Detached) {
		stage.Traits = meta.Detached
	}
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		p := &guardPassage[T]{guard: guard, src: plan, scope: sc, down: down}
		// The lease spans the wait too, so that a permit which races a Cancel is returned.
		turns := stages.StatelessSequence(meta.Stage{Name: "Guard", Upstream: plan, Internal: true}, p.choose)
		p.Subscription = stages.AttachLeased(sc, turns, stream.Receiver[T]{Next: p.next, Ender: p}, p)
		return p
	})
}

// A guardPassage is one subscription's way through a guard.
type guardPassage[T any] struct {
	stream.Subscription
	guard resilience.Guard
	src   *stream.Plan[T]
	scope *scope.Scope
	down  stream.Receiver[T]

	ticket atomic.Pointer[permit.Ticket]

	waiting, gotOne bool
}

func (p *guardPassage[T]) choose(progress stages.Progress) (*stream.Plan[T], error) {
	if progress.Index == 0 {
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
	if p.waiting && progress.Err == nil {
		p.waiting = false
		return p.src, nil
	}
	return nil, progress.Err
}

// guardWait completes when the ticket's turn has come.
func guardWait[T any](ticket *permit.Ticket) *stream.Plan[T] {
	return loop.NewMachine(meta.Stage{Name: "Guard"}, func(m *loop.Machine[T]) func() {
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
	p.gotOne = true
	return p.down.Next(v)
}

// Cancel records a timeout at once, for the callback that caused it may never return.
func (p *guardPassage[T]) Cancel() {
	if cause := p.scope.Interruption(); permit.IsTimeout(cause) {
		p.record(cause)
	}
	p.Subscription.Cancel()
}

func (p *guardPassage[T]) End(outcome error) {
	if p.gotOne && !scope.IsFailure(outcome) {
		p.record(nil)
	} else {
		p.record(permit.Verdict(p.scope, outcome))
	}
	p.down.End(outcome)
}

func (p *guardPassage[T]) record(outcome error) {
	if ticket := p.ticket.Load(); ticket != nil && ticket.Record != nil {
		fault.Guard(func() { ticket.Record(outcome) }, p.scope.Report)
	}
}

func (p *guardPassage[T]) Release(_ *scope.Scope, _ error, done scope.Ender) {
	if ticket := p.ticket.Load(); ticket != nil {
		ticket.Leave()
	}
	done.End(nil)
}
