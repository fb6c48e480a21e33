// Package loop is the event loop behind every stage with a queue, a timer or several
// upstreams, and the inlets, outlets and calls that feed it.
package loop

import (
	"slices"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Loop is the one event loop. Inlets, outlets and timers tell it when they
// have changed, and it calls the operator's step function, which looks at them
// and does what it can.
//
// Invariants:
//   - Step, OnStart, OnClose and posted functions run behind the gate. Only
//     they may use the Loop and its parts; Post alone is for any goroutine.
//   - A call that may run other stages' work in place is made after leaving the
//     gate, so a source that blocks holds back no timer and no other inlet.
//   - A Loop with a scheduler runs there, whoever woke it.
//   - Once it is closed, every element that arrives is discarded, and its Scope
//     is held until the last upstream has ended.
type Loop struct {
	// Step is called whenever something may have changed, until the Loop closes.
	Step func()
	// OnStart is called before the first Step.
	OnStart func()
	// EndsOnTime sends the end without waiting for the release of an upstream that was cancelled.
	EndsOnTime bool
	// OnClose is called once, with the outcome, to discard what the operator holds.
	OnClose func(outcome error)

	gate  gate
	scope scope.Scope
	inner *scope.Scope // for every upstream but the main one
	main  meta.Node
	task  *loopTask // nil unless it has a scheduler

	calls  calls
	inlets []*inletState // the inlets that are open or hold elements
	open   int           // how many of them have not ended
	timers []*Timer
	slots  *slot               // a list of those of its Calls
	watch  func() (done bool)  // see Seat
	source stream.Subscription // the main upstream, which Cancel reaches past the gate
	result *outletState        // nil unless the Loop ends an outlet of its own

	started, closed, again bool
	unsent                 bool // it has closed, and the end waits for an upstream's last word
	inRound                bool
}

func (lp *Loop) init[_ lazy](sc *scope.Scope, main meta.Node, scheduler *pool.Target) {
	lp.scope.Extend(sc, scope.Stoppable)
	lp.main, lp.inner = main, &lp.scope
	if scheduler != nil {
		lp.task = newLoopTask(lp, scheduler)
		if scheduler != sc.Scheduler() {
			lp.inner = lp.scope.Child(scope.Plain)
			lp.inner.SetScheduler(scheduler)
		}
	}
}

// Scope returns the context for the operator's callbacks, which ends with the Loop.
func (lp *Loop) Scope[_ lazy]() *scope.Scope { return &lp.scope }

// Live reports whether the Loop has neither closed nor been cancelled. A loop
// that runs callbacks without emitting must check it.
func (lp *Loop) Live[_ lazy]() bool { return !lp.closed && !lp.cancelled() }

func (lp *Loop) cancelled[_ lazy]() bool { return lp.result != nil && lp.result.Cancelled() }

// Again asks for another Step even if nothing changes.
func (lp *Loop) Again[_ lazy]() { lp.again = true }

// Interrupted reports whether events are waiting. Step may then return at once,
// for it will be called again.
func (lp *Loop) Interrupted[_ lazy]() bool { return lp.gate.busy() }

// Post runs fn behind the gate, even if the Loop has closed, and then Step.
// Any goroutine may call it.
func (lp *Loop) Post[_ lazy](fn func()) { lp.postRemote(&event{handler: handlerFunc(fn)}) }

// Poster returns Post of fn with no allocation. Call it again only once fn has begun.
func (lp *Loop) Poster[_ lazy](fn func()) (post func()) {
	e := &event{handler: handlerFunc(fn)}
	return func() {
		if lp.task != nil || !lp.gate.enter() {
			lp.postRemote(e)
			return
		}
		lp.gate.backlog = e
		drain(lp)
	}
}

type handlerFunc func()

func (f handlerFunc) handle() { f() }

// Close ends the Loop: nil completes it. It cancels the upstreams, stops the
// timers and discards what the inlets hold. A second error goes to the hook.
func (lp *Loop) Close[_ lazy](outcome error) {
	if lp.closed {
		lp.settle(outcome)
		return
	}
	lp.closed = true
	if lp.result != nil {
		lp.result.ended, lp.result.exit.outcome, lp.unsent = true, outcome, true
	}
	if lp.open > 0 {
		lp.scope.Hold()
	}
	for _, t := range lp.timers {
		t.alarm.Release()
	}
	defer lp.cancelUpstreams(outcome)
	if outcome != nil || lp.open > 0 || lp.result == nil {
		lp.scope.Stop(outcome)
	}
}

// fail closes the Loop, after a last chance to deliver an element that came before err.
func (lp *Loop) fail[_ lazy](err error, hasElement bool) {
	defer lp.Close(err)
	if hasElement && lp.Live() {
		lp.Step()
	}
}

// cancelUpstreams cancels the upstreams, and carries on if a callback there calls Goexit.
func (lp *Loop) cancelUpstreams[_ lazy](outcome error) {
	returned := false
	defer func() {
		if !returned {
			lp.cancelUpstreams(outcome)
		}
	}()
	for _, p := range slices.Backward(lp.inlets) { // backward, because an inlet that leaves takes the last one's place
		p.Cancel()
	}
	for s := lp.slots; s != nil; s = s.nextOfLoop {
		if s.discardResult(); s.running && !scope.IsFailure(outcome) {
			lp.scope.LoseIfTimedOut()
		}
	}
	returned = true
	if lp.OnClose != nil {
		lp.OnClose(outcome)
	}
}

// opened counts an upstream or a call that has yet to end.
func (lp *Loop) opened[_ lazy]() {
	if lp.open++; lp.open == 1 && lp.closed {
		lp.scope.Hold()
	}
}

// releaseIfLast ends the hold of a closed Loop.
func (lp *Loop) releaseIfLast[_ lazy]() {
	if lp.open == 0 {
		lp.scope.Release()
	}
}

// post handles e in place if the gate is free.
func (lp *Loop) post[_ lazy](e *event) {
	if lp.gate.post(e) {
		drain(lp)
	}
}

// postRemote is post for a goroutine that may not be on the Loop's scheduler.
func (lp *Loop) postRemote[_ lazy](e *event) {
	switch {
	case !lp.gate.post(e):
	case lp.task != nil:
		lp.task.dispatch()
	default:
		drain(lp)
	}
}

// drain runs the Loop until it has nothing to do. The caller owns the gate. As a generic
// method it would be compiled in users' packages, where Go does not inline what it calls.
func drain(lp *Loop) {
	var next call // none while the caller is behind the gate
	returned := false
	defer func() {
		if !returned {
			lp.resumeAfterPanic(recover(), next)
		}
	}()
	for {
		lp.iterate()
		if lp.again || lp.gate.busy() {
			if lp.task != nil && lp.task.yield() || lp.timers != nil && lp.handOver() {
				break
			}
			lp.FlushRequests()
			continue
		}
		if !lp.calls.pending() {
			if lp.leave() {
				break
			}
			continue
		}
		starting := lp.Starting()
		more := lp.calls.take(&next)
		if lp.calls.putsOff(&next) {
			lp.calls.putBack(&next)
		}
		// Step may be waiting for a request that has just turned out to be void.
		if starting && !lp.Starting() || !lp.leave() {
			lp.calls.putBack(&next)
			continue
		}
		if next.isNone() {
			break
		}
		lp.make(&next)
		if !more || !lp.reenter(&next) {
			break
		}
		next = call{}
	}
	returned = true
}

func (lp *Loop) leave[_ lazy]() bool {
	contended := lp.calls.contended
	lp.calls.contended = false
	if lp.gate.leave() {
		return true
	}
	lp.calls.contended = contended
	return false
}

func (lp *Loop) iterate[_ lazy]() {
	lp.again = false
	lp.gate.handleEvents()
	if !lp.closed && lp.cancelled() {
		lp.Close(scope.ErrCancelled)
	}
	if !lp.started && !lp.closed {
		lp.started = true
		if lp.OnStart != nil {
			lp.OnStart()
		}
	}
	if !lp.closed {
		lp.Step()
	}
	lp.inRound = false
	if lp.watch != nil && (lp.closed || lp.watch()) {
		lp.watch = nil
	}
	if lp.unsent && (lp.open == 0 || lp.EndsOnTime || !lp.scope.Has(scope.Unsettled)) {
		lp.unsent = false
		lp.calls.end(&lp.result.exit)
	}
}

// resumeAfterPanic continues after a panic or a Goexit, from within the deferred call.
func (lp *Loop) resumeAfterPanic[_ lazy](recovered any, outside call) {
	if outside.isNone() {
		lp.closeFirst(fault.Panic(recovered))
		drain(lp)
		return
	}
	if recovered != nil { // only a Goexit should get through a call
		lp.scope.Report(fault.Panic(recovered))
	}
	if lp.reenter(&outside) {
		drain(lp)
	}
}

// closeFirst makes closing the first thing that the next drain does.
func (lp *Loop) closeFirst[_ lazy](outcome error) {
	lp.gate.backlog = &event{next: lp.gate.backlog, handler: handlerFunc(func() { lp.Close(outcome) })}
}

// settle takes the outcome of an upstream that was cancelled, or that failed too late.
func (lp *Loop) settle[_ lazy](late error) {
	switch {
	case late == nil:
	case lp.unsent:
		lp.result.exit.outcome = lp.scope.Settle(lp.result.exit.outcome, late)
	case !lp.closed && scope.IsFailedRelease(late):
		lp.Close(late)
	default:
		lp.scope.Report(late)
	}
}

// Closed reports whether Close has been called.
func (lp *Loop) Closed[_ lazy]() bool { return lp.closed }

// Scheduler returns where the Loop runs, or nil if that is wherever it is woken.
func (lp *Loop) Scheduler[_ lazy]() *pool.Target {
	if lp.task == nil {
		return nil
	}
	return lp.task.scheduler
}

// InnerScope returns the Scope for the streams that the operator starts while it runs.
func (lp *Loop) InnerScope[_ lazy]() *scope.Scope { return lp.inner }

// Pause asks for another Step, after the tasks that wait for the Loop's slot.
func (lp *Loop) Pause[_ lazy]() {
	lp.again = true
	if lp.task != nil {
		lp.task.spent = Budget
	}
}
