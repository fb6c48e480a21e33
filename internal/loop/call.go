package loop

import "github.com/millrace-go/millrace/internal/single"

// A Call runs one Mono at a time, and brings its result to a Loop. It is reusable, and
// allocates nothing. A result that is not taken is discarded.
//
// Calls so short that one worker keeps up with all of them are answered in rounds. The
// worker does not run the Loop after each: it leaves the gate to a task at the back of the
// pool's queue, which finds all the answers at once. If a call blocks after all, another
// worker takes that task like any other, so no answer is held back.
type Call[T any] struct {
	slot
	value T
}

// slot is the part of a Call that does not depend on the type.
type slot struct {
	// OnSignal, if set, is called before Step when the Mono has ended.
	OnSignal func()
	// DelayError keeps an error for Err. Otherwise an error closes the Loop.
	DelayError bool

	running, ready bool // behind the gate
	direct         bool // the sender of answer found the gate free
	err            error
	loop           *Loop
	nextOfLoop     *slot
	typed          interface{ discard() }
	answer         event
	request        request     // to run first
	first          single.Step // runs callbacks in place, so outside the gate
}

// A CallState is a Call of any type.
type CallState = *slot

// State returns the part of a Call that does not depend on the type.
func (s *slot) State[_ lazy]() CallState { return s }

// Attach makes a new c a Call of lp.
func (c *Call[T]) Attach[_ lazy](lp *Loop) { c.attach(lp, c) }

//go:noinline
func (s *slot) attach[_ lazy](lp *Loop, typed interface{ discard() }) {
	s.loop, s.typed, s.answer.handler = lp, typed, s
	s.nextOfLoop, lp.slots = lp.slots, s
}

// Resume implements single.Cont.
func (c *Call[T]) Resume(v T, err error) single.Step {
	c.value, c.err = v, err
	return (*slotEnd)(&c.slot)
}

// Take removes the result. The Call must be Ready.
func (c *Call[T]) Take[_ lazy]() (v T) {
	v, c.value, c.ready = c.value, v, false
	return v
}

func (c *Call[T]) discard() { c.loop.scope.Discard(c.Take()) }

// Run goes on with a Mono that was started with the Call as its Cont, when that was Done.
func (s *slot) Run[_ lazy](first single.Step) {
	lp := s.loop
	s.running = true
	lp.opened()
	switch step := single.Dispatch(first); step {
	case nil:
	case single.Step((*slotEnd)(s)):
		s.direct = true
		s.handle()
	default:
		s.first, s.request.up, lp.calls.refills = step, (*slotStart)(s), 0
		lp.calls.request(&s.request, true)
	}
}

// Ready reports whether there is a result to take.
func (s *slot) Ready[_ lazy]() bool { return s.ready }

// Done reports whether the Mono has ended and left nothing to take.
func (s *slot) Done[_ lazy]() bool { return !s.running && !s.ready }

// Err returns the error of a Call that is Done, under DelayError.
func (s *slot) Err[_ lazy]() error {
	if s.running {
		return nil
	}
	return single.Outcome(s.err)
}

func (s *slot) discardResult() {
	if s.ready {
		s.typed.discard()
	}
}

// slotStart is a slot as the Loop's queue of requests sees it.
type slotStart slot

func (*slotStart) Cancel() {}

// Request leaves an answer that comes in place for the Loop to find when the request has returned.
func (s *slotStart) Request(int64) {
	first, end := s.first, single.Step((*slotEnd)(s))
	s.first = nil
	if single.DriveUntil(first, func(step single.Step) bool { return step == end }) != nil {
		s.direct, s.loop.calls.answered = true, (*slot)(s)
	}
}

// slotEnd is the step that takes an answer to the Loop.
type slotEnd slot

func (e *slotEnd) Run(w single.Worker) single.Step {
	s, lp := (*slot)(e), e.loop
	if failure := single.Outcome(s.err); failure != nil && !s.DelayError {
		defer lp.scope.Stop(failure) // the gate's owner may be busy in a slow consumer
	}
	switch {
	case lp.task != nil:
		lp.postRemote(&s.answer)
	case w.On != nil && w.On.Pool.Hot():
		s.direct = true
		if lp.gate.post(&s.answer) && !w.On.Pool.OfferOwn((*round)(lp)) {
			drain(lp)
		}
	case lp.gate.enter():
		s.direct, lp.gate.backlog = true, &s.answer
		drain(lp)
	default:
		lp.post(&s.answer)
	}
	return nil
}

// Fail is reached by a Goexit, which the Loop has dealt with.
func (*slotEnd) Fail(error) single.Step { return nil }

func (s *slot) handle() {
	lp, failure := s.loop, single.Outcome(s.err)
	lp.calls.contended = lp.calls.contended || !s.direct
	s.running, s.ready, s.direct = false, s.err == nil, false
	lp.open--
	switch {
	case lp.closed:
		defer lp.releaseIfLast()
		s.discardResult()
		lp.settle(failure)
	case failure != nil && !s.DelayError:
		s.running = true // which keeps it from being Done, and reused
		lp.Close(failure)
	case s.OnSignal != nil:
		s.OnSignal()
	}
}

// A round is a Loop as a task that has been given the gate.
type round Loop

func (r *round) Run() {
	r.inRound = true
	drain((*Loop)(r))
}

// Reject gives the gate back when the pool is closed under a round. The answers still count.
func (r *round) Reject(error) { drain((*Loop)(r)) }

// InRound reports whether answers come so fast that Step should send on all it
// has before it starts more.
func (lp *Loop) InRound[_ lazy]() bool { return lp.inRound }
