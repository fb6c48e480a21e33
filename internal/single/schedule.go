package single

import (
	"context"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// SubscribeOn returns the Node that starts src on target.
func SubscribeOn[T any](src *Node[T], target *pool.Target) *Node[T] {
	s := newSubscribeOn(src, target)
	return s.node.Init(s, src.Facts().SubscribedOn(target))
}

// Go returns the Node of one call of fn on a goroutine. Its two stages share an allocation.
func Go[T any](fn func(context.Context) (T, error)) *Node[T] {
	s, c := allocWith[subscribeOn[T], call[T, spawned[T]]](true)
	s.src, s.target = c.init(fn), pool.Goroutines
	return s.node.Init(s, s.src.Facts().SubscribedOn(s.target))
}

// newSubscribeOn gives a bare function no Scope of its own, since that schedules nothing.
func newSubscribeOn[T any](src *Node[T], target *pool.Target) *subscribeOn[T] {
	s, above := allocWith[subscribeOn[T], scope.Scope](!src.Is(meta.Function))
	s.src, s.target, s.hop.sc = src, target, above
	return s
}

type subscribeOn[T any] struct {
	node   Node[T]
	src    *Node[T]
	target *pool.Target

	k   Cont[T]
	hop hop // its Scope is that of src
}

func (s *subscribeOn[T]) Describe() (string, meta.Node, *pool.Target) {
	return "SubscribeOn", s.src, s.target
}

func (s *subscribeOn[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	target := sc.Resolve(s.target)
	if !s.node.Claim() {
		s = newSubscribeOn(s.src, s.target)
	}
	s.k = k
	return s.hop.to(target, scheduled(sc, s.hop.sc, target), s)
}

// scheduled returns the Scope for stages that start on target. Room is nil if they are a bare function.
func scheduled(sc, room *scope.Scope, target *pool.Target) *scope.Scope {
	if room == nil && sc.AwaitedDemand() == nil && !sc.Observed() {
		return sc
	}
	sc = sc.WithDemandOn(target)
	if sc.Observed() {
		return observe.Scheduled(sc, target)
	}
	if room == nil {
		room = new(scope.Scope)
	}
	room.Extend(sc, scope.Plain)
	room.SetScheduler(target)
	return room
}

func (s *subscribeOn[T]) leave[_ lazy]() (sc *scope.Scope, k Cont[T]) {
	sc, k, s.hop.sc, s.k = s.hop.sc, s.k, nil, nil
	return sc, k
}

func (s *subscribeOn[T]) Run(Worker) Step { return s.src.Start(s.leave()) }

func (s *subscribeOn[T]) Fail(err error) Step {
	sc, k := s.leave()
	return s.src.Start(failed(sc, err), k)
}

// failed returns a Scope that has ended with err. Stages that are started in it call no
// function, discard what they were given, and fail with err.
func failed(sc *scope.Scope, err error) *scope.Scope {
	sc = sc.WithDemand(nil).Child(scope.Stoppable)
	sc.SetScheduler(nil)
	sc.Stop(err)
	return sc
}

// PublishOn returns the Node that passes the result of src on from target. As in
// Reactor, a bare function is called there too.
func PublishOn[T any](src *Node[T], target *pool.Target) *Node[T] {
	if !src.Is(meta.Function) {
		return publishOn(src, target, false)
	}
	s := newSubscribeOn(src, target)
	return s.node.Init(s, src.Facts().FunctionOn(target))
}

func publishOn[T any](src *Node[T], target *pool.Target, internal bool) *Node[T] {
	facts := src.Facts().Below(meta.Detached | meta.Tied | meta.Streams | meta.Calls)
	facts.Scheduler, facts.Traits = target, facts.Traits|meta.Pinned
	if target.Anywhere {
		facts.Scheduler, facts.Traits = nil, facts.Traits&^meta.Pinned
	}
	p := &publisher[T]{src: src, target: target, internal: internal}
	return p.node.Init(p, facts)
}

type publisher[T any] struct {
	Detailed
	node     Node[T]
	src      *Node[T]
	target   *pool.Target
	internal bool

	hop      hop
	delivery delivery[T]
}

func (p *publisher[T]) Stage() meta.Stage {
	return meta.Stage{Name: "PublishOn", Upstream: p.src, Scheduler: p.target, Buffer: 1, Internal: p.internal}
}

func (p *publisher[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !p.node.Claim() {
		p = &publisher[T]{src: p.src, target: p.target}
	}
	p.delivery.frame = frame[T]{sc, k}
	return p.src.Start(sc, p)
}

func (p *publisher[T]) Resume(v T, err error) Step {
	sc := p.delivery.frame.sc
	p.delivery.result = result[T]{v, err}
	if sc.Ended() {
		return &p.delivery
	}
	return p.hop.to(sc.Resolve(p.target), sc, &p.delivery)
}
