package single

import (
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Race is a pointer to R, the progress of one run under a hedging policy P. See resilience.Race.
type Race[R, P any] interface {
	*R
	Reset(policy P) error
	referee
}

type referee interface {
	Delay() time.Duration
	Slow() bool
	Failed(failure error) error
}

// Hedge returns the Node that runs src again beside attempts that policy finds slow.
func Hedge[R, T, P any, PR Race[R, P]](src *Node[T], policy P) *Node[T] {
	h := &hedge[T, R, P, PR]{policy: policy}
	h.run.src, h.node.needsDemand = src, true
	return h.node.Init(h, src.Facts().Below(meta.Detached|meta.Calls))
}

type hedge[T, R, P any, PR Race[R, P]] struct {
	Detailed
	node   Node[T]
	policy P
	race   R
	run    hedgeRun[T]
	first  attempt[T]
}

func (h *hedge[T, R, P, PR]) Stage() meta.Stage {
	return meta.Stage{Name: "Hedge", Upstream: h.run.src, Overlaps: true}
}

func (h *hedge[T, R, P, PR]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !h.node.Claim() {
		h = &hedge[T, R, P, PR]{policy: h.policy, run: hedgeRun[T]{src: h.run.src}}
	}
	r := &h.run
	r.end.frame = frame[T]{sc, k}
	if err := PR(&h.race).Reset(h.policy); err != nil {
		return r.end.frame.fail(err)
	}
	r.below, r.referee, r.running, r.timer.Owner, h.first.run = sc, PR(&h.race), 1, r, r
	if r.src.Facts().MayLose() {
		r.losses = new(scope.Losses)
		sc = r.losses.Track(sc)
	}
	r.above.Extend(sc, scope.Stoppable)
	r.startTimer()
	return r.src.Start(&r.above, &h.first)
}

// A hedgeRun is the attempts of one run. The first runs in place, and each further one
// starts from the timer's goroutine.
//
// Invariants:
//   - One attempt decides the result, and cancels the others.
//   - It sends the result at once, unless another has a release to report. Then the last does.
//   - Each further attempt holds the Scope, and each that does not send releases it.
type hedgeRun[T any] struct {
	src    *Node[T]
	below  *scope.Scope
	above  scope.Scope
	timer  scope.Timer
	end    delivery[T]
	losses *scope.Losses // nil if src can always start again

	mu            sync.Mutex
	referee       referee
	running       int
	decided, sent bool
	absorbed      []error // the failures before the decision
	releases      []error // the failed releases of losers
}

func (r *hedgeRun[T]) startTimer[_ lazy]() {
	now := clock.Now()
	r.below.StartTimer(&r.timer, now, clock.After(now, r.referee.Delay()))
}

// Fire starts a further attempt, if the policy allows one.
func (r *hedgeRun[T]) Fire() {
	r.mu.Lock()
	another := !r.decided && !r.below.Ended() && r.referee.Slow()
	if another {
		r.running++
		r.below.Hold()
		r.startTimer()
	}
	r.mu.Unlock()
	if another {
		permit.WatchOf(r.below).Hedge()
		start := &starter{&r.above, func(sc *scope.Scope) Step { return r.src.Start(sc, &attempt[T]{run: r}) }}
		Drive(onScheduler(r.below.Scheduler(), &r.above, start), Worker{})
	}
}

// An attempt is the Cont of one run of the source, and then the step that settles its result.
type attempt[T any] struct {
	run           *hedgeRun[T]
	result        result[T]
	decides, left bool
}

func (a *attempt[T]) Resume(v T, err error) Step {
	a.result = result[T]{v, err}
	return a
}

func (a *attempt[T]) Run(Worker) Step {
	r := a.run
	switch late := a.judge(); {
	case a.decides:
		r.below.StopTimer(&r.timer)
		r.above.Stop(nil)
		for _, failure := range r.absorbed {
			rule.ReportPanic(r.below, failure)
		}
	case late:
		if err := a.result.replace(&r.above, nil); err != nil {
			r.noteRelease(err)
		}
	}
	return a.leave()
}

// judge reports whether another attempt has decided the result.
func (a *attempt[T]) judge[_ lazy]() (late bool) {
	r := a.run
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.decided {
		return true
	}
	if failure := Outcome(a.result.err); failure != nil && !r.below.Ended() {
		if a.result.err = r.referee.Failed(failure); a.result.err == nil {
			r.absorbed = append(r.absorbed, failure)
			return false
		}
		r.absorbed = nil // they are part of the error
	}
	r.decided, a.decides = true, true
	r.end.result.v, r.end.result.err = a.result.take()
	return false
}

func (r *hedgeRun[T]) noteRelease[_ lazy](failed error) {
	r.mu.Lock()
	sent := r.sent
	r.releases = append(r.releases, failed)
	r.mu.Unlock()
	if sent {
		r.above.Report(failed)
	}
}

// Fail goes on after a Goexit in a hook.
func (a *attempt[T]) Fail(error) Step { return a.leave() }

func (a *attempt[T]) leave[_ lazy]() Step {
	if a.left {
		return nil
	}
	a.left = true
	r := a.run
	r.mu.Lock()
	r.running--
	sends := r.decided && !r.sent && (r.running == 0 || a.decides && !r.above.Has(scope.Unsettled))
	r.sent = r.sent || sends
	failure := fault.Several(r.releases...)
	r.mu.Unlock()
	if !sends {
		r.below.Release()
		return nil
	}
	if failure == nil && Outcome(r.end.result.err) == nil {
		failure = r.losses.VetoHedge()
	}
	switch {
	case failure != nil:
		return &failing{&r.end, failure}
	case a.decides:
		return &r.end
	}
	return onScheduler(r.below.SchedulerBelow(r.src.Facts()), r.below, &r.end)
}
