package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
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
	stage := meta.Stage{Name: "Guard", Upstream: plan, Guard: guard, Traits: meta.Guarded, Keeps: meta.Streams}
	if plan.Is(meta.Detached) {
		stage.Traits |= meta.Detached
	}
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		p := &guardPassage[T]{guard: guard, src: plan, scope: sc, down: down}
		// The lease spans the wait too, so that a permit which races a Cancel is returned.
		turns := stages.StatelessSequence(meta.Stage{Name: "Guard", Upstream: plan, Internal: true}, p.choose)
		above := sc.Child(scope.Plain)
		above.SetDeadline(p.call.Watch(sc.Values(), &p.watch))
		p.lease.Open(above, p)
		p.Subscription = turns.Attach(&p.lease.Above, stream.To(p.next, p))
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

	call  permit.Call
	watch permit.Watch
	lease scope.Lease

	waiting, gotOne bool
}

func (p *guardPassage[T]) choose(progress stages.Progress) (*stream.Plan[T], error) {
	if progress.Index == 0 {
		if err := p.call.Enter(p.scope, p.guard); err != nil {
			return nil, err
		}
		if turn := p.call.Turn(); turn != nil {
			p.waiting = true
			observe.AwaitPermit(p.scope)
			return guardWait[T](turn), nil
		}
		return p.src, nil
	}
	if p.waiting && progress.Err == nil {
		p.waiting = false
		if err := p.call.Resume(p.scope); err != nil {
			return nil, err
		}
		return p.src, nil
	}
	return nil, progress.Err
}

// guardWait completes when turn has ended.
func guardWait[T any](turn context.Context) *stream.Plan[T] {
	return loop.NewMachine(meta.Stage{Name: "Guard"}, func(m *loop.Machine[T]) func() {
		m.OnStart = func() {
			stop := context.AfterFunc(turn, func() { m.Post(func() {}) })
			m.OnClose = func(error) { stop() }
		}
		return func() {
			if turn.Err() != nil {
				m.Close(nil)
			}
		}
	})
}

func (p *guardPassage[T]) next(v T) bool {
	if !p.gotOne {
		p.gotOne = true
		p.tell(p.call.FirstElement)
	}
	return p.down.Next(v)
}

// Cancel records a timeout at once, for the callback that caused it may never return.
func (p *guardPassage[T]) Cancel() {
	if cause := p.scope.Interruption(); permit.IsTimeout(cause) {
		p.record(cause)
	}
	p.Subscription.Cancel()
}

// End goes ahead of a callback that is still running, which keeps the permit.
func (p *guardPassage[T]) End(outcome error) {
	outcome = p.scope.AsCancelled(outcome)
	defer p.down.End(outcome)
	if p.gotOne && !scope.IsFailure(outcome) {
		outcome = nil
	}
	defer p.record(outcome)
	if p.lease.End() {
		p.Idle()
	}
}

func (p *guardPassage[T]) record(outcome error) {
	p.tell(func() { p.call.Record(p.scope, outcome) })
}

// tell runs code of the guard, whose panic is no fault of the stream.
func (p *guardPassage[T]) tell(notify func()) { fault.Guard(notify, p.scope.Report) }

// Idle gives the permit back.
func (p *guardPassage[T]) Idle() {
	defer p.lease.Close()
	p.tell(p.call.Leave)
}
