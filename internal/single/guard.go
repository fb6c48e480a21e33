package single

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/scope"
)

// Guard returns the Node that runs src once guard consents. The permit is held until
// every callback in src has returned.
func Guard[T any](src *Node[T], guard permit.Guard) *Node[T] {
	g := &guarded[T]{src: src}
	g.passage.guard = guard
	facts := src.Facts().Below(meta.Calls)
	facts.Traits |= meta.Guarded
	return g.node.Init(g, facts)
}

type guarded[T any] struct {
	Detailed
	node Node[T]
	src  *Node[T]

	frame   frame[T]
	result  result[T]
	passage passage
}

func (g *guarded[T]) Stage() meta.Stage {
	return meta.Stage{Name: "Guard", Upstream: g.src, Guard: g.passage.guard}
}

func (g *guarded[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !g.node.Claim() {
		g = &guarded[T]{src: g.src, passage: passage{guard: g.passage.guard}}
	}
	g.frame = frame[T]{sc, k}
	return g
}

func (g *guarded[T]) Resume(v T, err error) Step {
	g.result = result[T]{v, err}
	return g
}

// Run is called up to three times: to enter, when the turn has come, and to leave.
func (g *guarded[T]) Run(Worker) Step {
	sc, p := g.frame.sc, &g.passage
	if p.admitted {
		p.leave(Outcome(g.result.err))
		return g.frame.finish(g.result.take())
	}
	switch waits, err := p.enter(sc); {
	case err != nil:
		return g.Fail(err)
	case waits:
		observe.AwaitPermit(sc)
		return &wait{sc: sc, on: sc.Scheduler(), next: g, arm: p.awaitTurn}
	}
	return g.src.Start(&p.lease.Above, g)
}

func (g *guarded[T]) Fail(err error) Step {
	sc, p := g.frame.sc, &g.passage
	if p.admitted {
		sc.Report(err)
		return g.frame.finish(g.result.take())
	}
	fault.Guard(p.call.Leave, sc.Report)
	return g.frame.fail(err)
}

// A passage is one run's way through a guard.
type passage struct {
	guard    permit.Guard
	call     permit.Call
	watch    permit.Watch
	admitted bool
	lease    scope.Lease
	listener scope.Listener
}

func (p *passage) enter(sc *scope.Scope) (waits bool, err error) {
	switch {
	case sc.Ended():
		return false, sc.Interruption()
	case p.call.Entered():
		err = p.call.Resume(sc)
	default:
		err = p.call.Enter(sc, p.guard)
		if err == nil && p.call.Turn() != nil {
			return true, nil
		}
	}
	if err == nil {
		p.admit(sc)
	}
	return false, err
}

func (p *passage) awaitTurn(wake func()) (disarm func()) {
	stop := context.AfterFunc(p.call.Turn(), wake)
	return func() { stop() }
}

func (p *passage) admit(sc *scope.Scope) {
	p.admitted = true
	p.lease.Open(sc, p)
	if !p.call.Records() {
		return
	}
	p.lease.Above.SetDeadline(p.call.Watch(sc.Values(), &p.watch))
	if _, limited := sc.Deadline(); limited {
		p.listener.Owner = p
		sc.Listen(&p.listener)
	}
}

// Interrupt records a timeout at once, for the callback that caused it may never return.
func (p *passage) Interrupt() {
	sc := &p.lease.Above
	if cause := sc.Interruption(); permit.IsTimeout(cause) {
		fault.Guard(func() { p.call.Record(sc, cause) }, sc.Report)
	}
}

func (p *passage) leave(outcome error) {
	defer func() {
		if p.lease.End() {
			p.Idle()
		}
	}()
	p.listener.Remove()
	p.call.Record(&p.lease.Above, outcome)
}

// Idle gives the permit back.
func (p *passage) Idle() {
	defer p.lease.Close()
	fault.Guard(p.call.Leave, p.lease.Above.Report)
}
