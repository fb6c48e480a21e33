package stream

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Relay is one subscription of a stage that only reacts to its upstream. Its
// element function and OnEnd never overlap, so their state needs no lock.
//
// If the element function panics, its element is discarded: it should run its
// callbacks before it stores the element anywhere.
type Relay[R any] struct {
	next func(R) bool
	relay
}

// relay is the part of a Relay that does not depend on the element type.
type relay struct {
	// OnEnd is called once, with the outcome, and returns the one to pass on.
	OnEnd func(outcome error) error
	// OnRequest turns the downstream's request for n, after a total of before,
	// into one for the upstream. Any goroutine may call it.
	OnRequest func(n, before int64) int64
	// OnCancel is called, from any goroutine, on the downstream's first Cancel.
	OnCancel func()
	// After is called once the end has been passed on. Block waits for it.
	After func(outcome error)
	// Above is the Scope for the upstream, if that is not the Relay's own.
	Above *scope.Scope
	// Transparent spares the element function its guard. A panic then goes
	// upstream and comes back as an error, which the stage must only pass on.
	Transparent bool

	scope     *scope.Scope
	down      scope.Ender
	demand    Demand
	cancelled atomic.Bool
	streams   bool               // its elements are groups or windows
	passing   bool               // the stage below has the element, and answers for it: a Goexit unwinds every guard
	held      func(deliver bool) // sends or discards the last element
	waiting   atomic.Bool        // held waits for demand; whoever clears this settles it
	stopper
}

// A stopper lets a stage end its stream by cancelling the upstream, and putting
// its own outcome in place of the acknowledgement.
type stopper struct {
	up      Subscription
	verdict atomic.Pointer[error]
}

func (s *stopper) stop[_ lazy](sc *scope.Scope, outcome error) {
	if s.verdict.CompareAndSwap(nil, &outcome) {
		s.up.Cancel()
	} else {
		sc.Report(outcome)
	}
}

func (s *stopper) settle[_ lazy](sc *scope.Scope, outcome error) error {
	verdict := s.verdict.Load()
	if verdict == nil {
		return outcome
	}
	return sc.Settle(*verdict, outcome)
}

// NewRelay returns a Plan that passes the elements of src to the function that
// setup returns. That function reports whether its element used up demand: it
// returns what Emit did, or false. Setup is part of attaching.
func NewRelay[T, R any](stage meta.Stage, src *Plan[T], setup func(r *Relay[R]) func(T) bool) *Plan[R] {
	stage.Upstream, stage.Keeps = src, meta.ThroughRelays
	return Wire(stage, func(sc *scope.Scope, down Receiver[R]) Subscription {
		return attachRelay(sc, src, down, setup)
	})
}

func attachRelay[T, R any](sc *scope.Scope, src *Plan[T], down Receiver[R], setup func(*Relay[R]) func(T) bool) Subscription {
	r := newRelay(sc, down, src.facts)
	next := setup(r)
	return attachAbove(&r.relay, src, next)
}

// The two halves of attachRelay are compiled for each element type, and not for each pair.

//go:noinline
func newRelay[R any](sc *scope.Scope, down Receiver[R], above meta.Facts) *Relay[R] {
	r, next := &Relay[R]{next: down.Next}, down.Next
	if r.init(sc, down.Ender, above); sc.Discards() {
		r.next = func(v R) bool {
			r.passing = true
			return next(v)
		}
	}
	return r
}

//go:noinline
func attachAbove[T any](r *relay, src *Plan[T], next func(T) bool) Subscription {
	if !r.Transparent || r.Above.Discards() {
		next = guarded(r, next)
	}
	r.up = src.Attach(r.Above, Receiver[T]{next, (*relaySubscription)(r)})
	return (*relaySubscription)(r)
}

//go:noinline
func (r *relay) init[_ lazy](sc *scope.Scope, down scope.Ender, above meta.Facts) {
	r.scope, r.Above, r.down, r.streams = sc, sc, down, above.Is(meta.Streams)
}

// guarded is not inlined, or every caller would compile a copy of its closure.
//
//go:noinline
func guarded[T any](r *relay, next func(T) bool) func(T) bool {
	return func(v T) (taken bool) {
		returned := false
		defer func() {
			if !returned {
				taken = true
				r.Stop(fault.Panic(recover()))
				if !r.passing {
					r.scope.DiscardAs(v, millrace.DiscardFailed)
				}
			}
		}()
		r.passing = false
		taken = next(v)
		returned = true
		return taken
	}
}

// Scope returns the context for the stage's callbacks.
func (r *relay) Scope[_ lazy]() *scope.Scope { return r.scope }

// Stop cancels the upstream and ends the stream with outcome: nil completes it.
// Any goroutine may call it, once the subscription has started.
func (r *relay) Stop[_ lazy](outcome error) { r.stop(r.scope, outcome) }

// Emit sends v in answer to the element at hand, and reports whether it was taken.
func (r *Relay[R]) Emit(v R) bool {
	taken := r.next(v)
	if taken {
		r.demand.Sent++
	}
	return taken
}

// HasDemand reports whether the downstream will take an element now. It is for a
// Relay that requests more than it was asked for.
func (r *relay) HasDemand[_ lazy]() bool { return r.demand.Room() > 0 }

// Drop discards v, and returns the false that asks for another.
func (r *relay) Drop[T any](v T) bool {
	r.scope.Drop(v)
	return false
}

// Keep is what the element function returns for an element that it holds for later. A
// group or a window counts as taken, or its source would give it up.
func (r *relay) Keep[_ lazy]() bool {
	if r.streams {
		r.up.Request(1)
	}
	return r.streams
}

// Last sends v as soon as there is demand. Call it before or from OnEnd. If the stream does
// not then complete, or is cancelled, v is discarded.
func (r *Relay[R]) Last[_ lazy](v R) {
	r.passing = true
	r.held = func(deliver bool) {
		if deliver {
			r.next(v)
		} else {
			r.scope.Discard(v)
		}
	}
}

// Request asks the upstream for n more, as if the downstream had.
func (r *relay) Request[_ lazy](n int64) { (*relaySubscription)(r).Request(n) }

// relaySubscription is a relay as its neighbours see it. Its methods are not promoted to
// each Relay[R], so users' builds do not compile them for every type.
type relaySubscription relay

func (l *relaySubscription) Request(n int64) {
	r := (*relay)(l)
	before := r.demand.Add(n)
	if r.waiting.Load() {
		r.flush()
		return
	}
	if r.OnRequest == nil {
		r.up.Request(n)
		return
	}
	var upward int64
	if fault.Guard(func() { upward = r.OnRequest(n, before) }, func(err error) { r.Stop(err) }) && (upward > 0 || before == 0) {
		r.up.Request(upward)
	}
}

func (l *relaySubscription) Cancel() {
	r := (*relay)(l)
	if r.cancelled.Swap(true) {
		return
	}
	defer r.flush()
	defer r.up.Cancel()
	if r.OnCancel != nil {
		fault.Guard(r.OnCancel, r.scope.Report)
	}
}

func (l *relaySubscription) End(outcome error) {
	r := (*relay)(l)
	outcome = r.settle(r.scope, r.scope.AsCancelled(outcome))
	if r.OnEnd == nil {
		r.conclude(outcome)
		return
	}
	fault.Try(func() error { return r.OnEnd(outcome) }, func(result error) {
		if _, panicked := result.(*millrace.PanicError); panicked && result != outcome { //nolint:errorlint // only a new panic hides the outcome
			r.scope.Report(outcome)
		}
		r.conclude(result)
	})
}

func (r *relay) conclude[_ lazy](outcome error) {
	if r.held != nil && outcome == nil {
		r.waiting.Store(true)
		r.flush()
		return
	}
	if r.held != nil {
		r.held(false)
	}
	r.finish(outcome)
}

func (r *relay) flush[_ lazy]() {
	if !r.waiting.Load() || !r.cancelled.Load() && r.demand.Room() <= 0 || !r.waiting.Swap(false) {
		return
	}
	if r.cancelled.Load() {
		r.held(false)
		r.finish(scope.ErrCancelled)
		return
	}
	fault.Try(func() error { r.held(true); return nil }, r.finish)
}

func (r *relay) finish[_ lazy](outcome error) {
	if r.After != nil {
		r.scope.Hold()
		defer r.scope.Release()
		defer fault.Guard(func() { r.After(outcome) }, r.scope.Report)
	}
	r.down.End(outcome)
}

// Refuse discards an element for which a callback returned err, and fails the stream unless
// that only leaves the element out. It returns the false that asks for another.
func (r *relay) Refuse[T any](v T, err error) bool {
	reason, failure := rule.Judge(r.scope, err)
	if failure != nil {
		r.Stop(failure)
	}
	r.scope.DiscardAs(v, reason) // last, or a Goexit within Stop would discard it again
	return false
}

// Apply returns the Plan that applies fn to each element of src.
func Apply[T, R any, F rule.Element[T, R]](name string, src *Plan[T], fn F) *Plan[R] {
	return NewRelay(meta.Stage{Name: name}, src, func(r *Relay[R]) func(T) bool {
		r.Transparent = true
		return func(v T) bool {
			result, err := fn.Apply(r.scope, v)
			if err != nil {
				return r.Refuse(v, err)
			}
			return r.Emit(result)
		}
	})
}
