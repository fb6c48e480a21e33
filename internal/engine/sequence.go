package engine

import (
	"cmp"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Turn tells a Sequence's operator how far the stream has come.
type Turn struct {
	Scope   *Scope
	Index   int   // how many upstreams have ended
	Err     error // the error of the last one
	Emitted int64 // how many elements of the last one were taken
}

// A Chooser returns the next upstream, or nil and the outcome. It is not asked
// once the stream is cancelled or its context has ended.
type Chooser[T any] func(turn Turn) (next *Plan[T], outcome error)

// Sequence returns a Plan that runs upstreams one after another, on a flat
// stack, with demand passed straight through. Setup makes the Chooser for one
// subscription, as part of attaching.
// A Single one does not recover once its element has gone.
func Sequence[T any](stage Stage, setup func() Chooser[T]) *Plan[T] {
	return newSequence(&sequencePlan[T]{stage: stage, turns: turns[T]{setup: setup}})
}

// Turns is [Sequence] for a Chooser that keeps no state.
func Turns[T any](stage Stage, choose Chooser[T]) *Plan[T] {
	return newSequence(&sequencePlan[T]{stage: stage, turns: turns[T]{choose: choose}})
}

func newSequence[T any](p *sequencePlan[T]) *Plan[T] {
	if p.stage.isOpaque() {
		p.stage.Traits |= Blocking // for all that is known
	}
	p.plan.op, p.plan.known = p, p.stage.derive(Detached)
	return &p.plan
}

// isOpaque reports whether nothing is known of the upstreams before they are chosen.
func (s *Stage) isOpaque() bool { return s.Upstream == nil && s.Others == nil }

type sequencePlan[T any] struct {
	plan  Plan[T]
	turns turns[T]
	stage Stage
}

func (p *sequencePlan[T]) describe() Stage { return p.stage }

func (p *sequencePlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	s := p.turns.attach(&p.plan, scope, down)
	if p.stage.isOpaque() && !s.single { // a source's callback may have left a producer watching its ctx
		s.scope, s.stops = scope.child(true), true
		s.down = enderFunc(func(outcome error) {
			defer s.scope.stop(outcome)
			down.End(outcome)
		})
	}
	return s
}

// turns is where a subscription gets its Chooser.
type turns[T any] struct {
	setup  func() Chooser[T] // nil if choose serves every subscription
	choose Chooser[T]
}

func (t turns[T]) attach[_ lazy](plan *Plan[T], scope *Scope, down Sink[T]) *sequence[T] {
	s := &sequence[T]{scope: scope, down: down.Ender, choose: t.choose, single: plan.Is(Single)}
	if t.setup != nil {
		s.choose = t.setup()
	}
	if plan.Is(pinned) {
		s.pinnedTo = scope.resolve(plan.known.home)
	}
	s.next = relayTo(&s.arbiter, down.Next)
	return s
}

// Lazy returns a Plan whose one upstream is made when the subscription starts.
func Lazy[T any](stage Stage, create func(scope *Scope) (*Plan[T], error)) *Plan[T] {
	choose := func(turn Turn) (*Plan[T], error) {
		if turn.Index > 0 {
			return nil, turn.Err
		}
		return create(turn.Scope)
	}
	return Turns(stage, choose)
}

type sequence[T any] struct {
	arbiter
	scope  *Scope
	down   Ender
	next   func(T) bool
	choose Chooser[T]

	pinnedTo   *pool.Target // the scheduler of a PublishOn above
	single     bool
	stops      bool // it owns scope
	index      int
	sentBefore int64
	strayed    bool // the last upstream may have ended away from the scope's home

	// An upstream that ends while it is being started leaves its outcome for the
	// starter's loop. A starter that a Timeout has given up on cannot be relied on.
	starter  *starter
	first    starter
	timeouts uint32
}

type starter struct {
	ended   bool
	outcome error
}

func (s *sequence[T]) Request(n int64) {
	if s.request(n) {
		s.run(&s.first, nil)
	}
}

func (s *sequence[T]) Cancel() {
	if s.stops {
		s.scope.stop(nil)
	}
	if s.cancel() {
		s.down.End(ErrCancelled)
	}
}

func (s *sequence[T]) End(outcome error) {
	s.mu.Lock()
	s.current = nil
	waiting := s.starter
	s.starter = nil
	if waiting != nil && s.timeouts == s.scope.segment.run.timeouts.Load() {
		waiting.ended, waiting.outcome = true, outcome
		s.mu.Unlock()
		return
	}
	s.mu.Unlock()
	s.run(nil, outcome)
}

// run starts upstreams until one of them is still going when its start returns.
func (s *sequence[T]) run(self *starter, outcome error) {
	returned := false
	defer func() {
		if !returned && self != nil && s.resign(self) { // a Goexit passed through
			s.run(self, self.outcome)
		}
	}()
	for {
		plan := s.advance(outcome)
		if plan == nil {
			break
		}
		if self == nil {
			self = new(starter)
		}
		if home := s.scope.home; home != nil && s.strayed && !plan.Is(Detached) && !plan.hasNoCallbacks() {
			plan = SubscribeOn(plan, home)
		}
		s.strayed = !plan.Is(Inline)
		up := attachAt(s.homeFor(plan, outcome), s.scope, plan, Sink[T]{s.next, s})
		s.mu.Lock()
		s.starter, s.timeouts = self, s.scope.segment.run.timeouts.Load()
		s.beginAndUnlock(up)
		if !s.resign(self) {
			break
		}
		outcome = self.outcome
	}
	returned = true
}

// homeFor returns the scheduler that plan has to be moved to, if it is a stream
// that the stage brings in below a PublishOn. What follows a timeout is not moved:
// the scheduler may be what is stuck.
func (s *sequence[T]) homeFor(plan *Plan[T], after error) *pool.Target {
	if s.pinnedTo == nil || plan.Is(pinned) || errors.Is(after, millrace.ErrTimeout) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index > 1 && plan.Is(Inline|Single) && s.requested > s.sent { // it is sent from where the last one ended
		return nil
	}
	return s.pinnedTo
}

// resign reports whether the upstream that self started has left it an outcome.
func (s *sequence[T]) resign(self *starter) (ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.starter == self {
		s.starter = nil
	}
	ended, self.ended = self.ended, false
	return ended
}

// advance returns the next upstream, or ends the stream and returns nil.
func (s *sequence[T]) advance(outcome error) (plan *Plan[T]) {
	s.mu.Lock()
	veto := s.veto()
	s.mu.Unlock()
	if veto = cmp.Or(veto, s.scope.Interruption()); veto != nil {
		s.scope.Report(outcome)
		s.down.End(veto)
		return nil
	}
	if s.single && s.sent > 0 && outcome != nil {
		s.down.End(outcome)
		return nil
	}
	turn := Turn{s.scope, s.index, outcome, s.sent - s.sentBefore}
	s.index, s.sentBefore = s.index+1, s.sent
	chosen := fault.Guard(func() { plan, outcome = s.choose(turn) }, func(panicked error) {
		s.scope.Report(turn.Err)
		s.down.End(panicked)
	})
	if chosen && plan == nil {
		s.down.End(outcome)
	}
	return plan
}

func (p *Plan[T]) hasNoCallbacks[_ lazy]() bool {
	switch p.op.(type) {
	case *justPlan[T], *listPlan[T]:
		return true
	}
	return false
}
