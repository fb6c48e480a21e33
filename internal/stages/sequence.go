package stages

import (
	"cmp"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Progress tells a Sequence's operator how far the stream has come.
type Progress struct {
	Scope   *scope.Scope
	Index   int           // how many upstreams have ended
	Err     error         // the error of the last one
	Emitted int64         // how many elements of the last one were taken
	Dropped bool          // a stage below has dropped an element of any of them
	Losses  *scope.Losses // for a stage that recovers
}

// A Chooser returns the next upstream, or nil and the outcome. It is not asked
// once the stream is cancelled or its context has ended. A stage that recovers may return
// a pause, and beside it the failure that it pauses after.
type Chooser[T any] func(progress Progress) (next *stream.Plan[T], outcome error)

// ErrLast is what a Chooser may return beside an upstream whose outcome it would only pass on.
// A recursive stream then runs in one sequence, and not in one for each level.
var ErrLast = errors.New("millrace: the last upstream")

// Sequence returns a Plan that runs upstreams one after another, on a flat
// stack, with demand passed straight through. Setup makes the Chooser for one
// subscription, as part of attaching.
// A Single one does not recover once its element has gone.
func Sequence[T any](stage meta.Stage, setup func() Chooser[T]) *stream.Plan[T] {
	return newSequence(&sequencePlan[T]{stage: stage, chooserSource: chooserSource[T]{setup: setup}})
}

// StatelessSequence is [Sequence] for a Chooser that keeps no state.
func StatelessSequence[T any](stage meta.Stage, choose Chooser[T]) *stream.Plan[T] {
	return newSequence(&sequencePlan[T]{stage: stage, chooserSource: chooserSource[T]{choose: choose}})
}

func newSequence[T any](p *sequencePlan[T]) *stream.Plan[T] {
	if isOpaque(&p.stage) {
		p.stage.Traits |= meta.Blocking | meta.Volatile // for all that is known
	}
	return p.plan.Init(p, p.stage.Derive(meta.Detached|meta.Tied|meta.Direct|meta.Streams|meta.Calls))
}

// isOpaque reports whether nothing is known of the upstreams before they are chosen.
func isOpaque(s *meta.Stage) bool { return s.Upstream == nil && s.Others == nil }

type sequencePlan[T any] struct {
	plan          stream.Plan[T]
	chooserSource chooserSource[T]
	stage         meta.Stage
	recovers      bool
}

func (p *sequencePlan[T]) Describe(s *meta.Stage) { *s = p.stage }

func (p *sequencePlan[T]) Attach(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
	s := p.chooserSource.attach(&p.plan, sc, down)
	if p.recovers && p.plan.Facts().MayLose() {
		s.losses = new(scope.Losses)
		sc = s.losses.Track(sc)
	}
	if !isOpaque(&p.stage) || s.single {
		s.scope.Extend(sc, scope.Plain) // which counts the depth of a recursion
	} else { // a source's callback may have left a producer watching its ctx
		s.scope.Extend(sc, scope.Stoppable)
		s.stops = true
		s.down = scope.EnderFunc(func(outcome error) {
			defer s.scope.Stop(outcome)
			down.End(outcome)
		})
	}
	return s
}

// chooserSource is where a subscription gets its Chooser.
type chooserSource[T any] struct {
	setup  func() Chooser[T] // nil if choose serves every subscription
	choose Chooser[T]
}

func (t chooserSource[T]) chooser[_ lazy]() Chooser[T] {
	if t.setup != nil {
		return t.setup()
	}
	return t.choose
}

func (t chooserSource[T]) attach[_ lazy](plan *stream.Plan[T], sc *scope.Scope, down stream.Receiver[T]) *sequence[T] {
	s := &sequence[T]{down: down.Ender, choose: t.chooser(), single: plan.Is(meta.Single)}
	if plan.Is(meta.Pinned) {
		s.pinnedTo = sc.Resolve(plan.Facts().Scheduler)
	}
	s.next = relayTo(&s.arbiter, down.Next)
	return s
}

// Lazy returns a Plan whose one upstream is made when the subscription starts.
func Lazy[T any](stage meta.Stage, create func(sc *scope.Scope) (*stream.Plan[T], error)) *stream.Plan[T] {
	choose := func(progress Progress) (*stream.Plan[T], error) {
		if progress.Index > 0 {
			return nil, progress.Err
		}
		plan, err := create(progress.Scope)
		if plan == nil {
			return nil, err
		}
		return plan, ErrLast
	}
	return StatelessSequence(stage, choose)
}

type sequence[T any] struct {
	arbiter
	scope  scope.Scope
	down   scope.Ender
	next   func(T) bool
	choose Chooser[T]
	losses *scope.Losses
	paused error // the failure, while a retry waits after it

	pinnedTo     *pool.Target // the scheduler of a PublishOn above
	single       bool
	stops        bool // it owns scope
	index        int
	sentBefore   int64
	offScheduler bool // the last upstream may have ended away from the scope's scheduler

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
	defer func() {
		if s.cancel() {
			s.down.End(scope.ErrCancelled)
		}
	}()
	if s.stops {
		s.scope.Stop(nil)
	}
}

func (s *sequence[T]) End(outcome error) {
	s.mu.Lock()
	s.current = nil
	waiting := s.starter
	s.starter = nil
	if waiting != nil && s.timeouts == s.scope.Timeouts() {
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
		plan, last := s.advance(outcome)
		for last && (!s.offScheduler || s.scope.Scheduler() == nil) && s.become(plan) {
			plan, last = s.advance(nil)
		}
		if plan == nil {
			break
		}
		if self == nil {
			self = new(starter)
		}
		if scheduler := s.scope.Scheduler(); scheduler != nil && s.offScheduler && !plan.Is(meta.Detached) && !plan.Is(meta.Constant) {
			plan = stream.SubscribeOn(plan, scheduler)
		}
		s.offScheduler = !plan.Is(meta.Inline)
		up := loop.AttachOn(s.schedulerFor(plan, outcome), &s.scope, plan, stream.To(s.next, s))
		s.mu.Lock()
		s.starter, s.timeouts = self, s.scope.Timeouts()
		s.beginAndUnlock(up)
		if !s.resign(self) {
			break
		}
		outcome = self.outcome
	}
	returned = true
}

// schedulerFor returns the scheduler that plan has to be moved to, if it is a stream
// that the stage brings in below a PublishOn. What follows a timeout is not moved:
// the scheduler may be what is stuck.
func (s *sequence[T]) schedulerFor(plan *stream.Plan[T], after error) *pool.Target {
	if s.pinnedTo == nil || plan.Is(meta.Pinned) || errors.Is(after, millrace.ErrTimeout) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.index > 1 && plan.Is(meta.Inline|meta.Single) && s.requested > s.sent { // it is sent from where the last one ended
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
func (s *sequence[T]) advance(outcome error) (plan *stream.Plan[T], last bool) {
	s.mu.Lock()
	veto := s.forcedOutcome()
	s.mu.Unlock()
	if veto = cmp.Or(veto, s.scope.Interruption()); veto != nil {
		s.down.End(s.scope.Settle(rule.Interrupted(&s.scope, veto, s.paused), outcome))
		return nil, false
	}
	if s.single && s.sent > 0 && outcome != nil {
		s.down.End(outcome)
		return nil, false
	}
	progress := Progress{&s.scope, s.index, outcome, s.sent - s.sentBefore, s.dropped, s.losses}
	s.index, s.sentBefore = s.index+1, s.sent
	chosen := fault.Guard(func() { plan, outcome = s.choose(progress) }, func(panicked error) {
		s.down.End(s.scope.Settle(panicked, progress.Err))
	})
	if chosen && plan == nil {
		s.down.End(outcome)
	}
	if last, s.paused = chosen && errors.Is(outcome, ErrLast), nil; plan != nil && !last {
		s.paused = outcome
	}
	return plan, last
}

// become makes s the sequence that plan is, if it is one and nobody could tell.
func (s *sequence[T]) become(plan *stream.Plan[T]) bool {
	next, ok := plan.Operator().(*sequencePlan[T])
	if !ok || s.pinnedTo != nil || s.single || plan.Is(meta.Pinned) || plan.Is(meta.Single) || s.scope.Observed() ||
		isOpaque(&next.stage) && !s.stops || next.recovers || s.losses != nil {
		return false
	}
	s.choose, s.index = next.chooserSource.chooser(), 0
	return true
}

// InOrder runs the plans one after another, until one fails.
func InOrder[T any](stage meta.Stage, plans ...*stream.Plan[T]) *stream.Plan[T] {
	choose := func(progress Progress) (*stream.Plan[T], error) {
		if progress.Err != nil || progress.Index == len(plans) {
			return nil, progress.Err
		}
		if progress.Index == len(plans)-1 {
			return plans[progress.Index], ErrLast
		}
		return plans[progress.Index], nil
	}
	return StatelessSequence(stage, choose)
}
