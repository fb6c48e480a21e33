package single

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A join runs several arms at once, and goes on when each has a value or one has none.
//
// Invariants:
//   - The first arm without a value cancels the others, and sends the end without waiting
//     for them, unless one has a release to report. The Scope is then held until the last.
//   - The last arm to end discards the values, unless all are there.
type join struct {
	owner       joiner
	arms        []joinArm
	delayErrors bool
	onlyEnds    bool
	scheduler   *pool.Target // where the values are combined, if the arms may leave it

	below      *scope.Scope
	above      scope.Scope
	started    int
	failed     *armState // one that failed in place, and waits for the rest to be started
	pending    atomic.Int32
	first      atomic.Pointer[armState] // to end without a value
	sendsEarly bool
	hop        hop
	end        joinEnd
}

// A joiner is the typed side of a join. As a Step, it combines the values.
type joiner interface {
	Step
	fail(err error) Step
}

type joinArm interface {
	start(sc *scope.Scope) Step
	state() *armState
	discard(sc *scope.Scope)
}

type arm[T any] struct {
	armState
	src *Node[T]
	v   T
}

func (a *arm[T]) start(sc *scope.Scope) Step { return a.src.Start(sc, a) }

func (a *arm[T]) Resume(v T, err error) Step {
	a.v, a.err = v, err
	return &a.armState
}

func (a *arm[T]) discard(sc *scope.Scope) {
	if a.err == nil {
		a.err = NoValue
		sc.Discard(a.take())
	}
}

func (a *arm[T]) take[_ lazy]() (v T) {
	v, a.v = a.v, v
	return v
}

// armState is the step of an arm that has ended.
type armState struct {
	join *join
	err  error
	left bool
}

func (a *armState) state() *armState { return a }

func (j *join) begin(sc *scope.Scope, owner joiner, arms []joinArm, facts meta.Facts) Step {
	j.owner, j.arms, j.below = owner, arms, sc
	j.above.Extend(sc, scope.Stoppable)
	j.pending.Store(int32(len(arms)))
	for _, a := range arms {
		a.state().join = j
	}
	if !facts.Is(meta.Inline) || sc.AwaitedDemand() != nil {
		j.scheduler = sc.SchedulerBelow(facts)
	}
	return j
}

// Run starts the arms in order. The stages below go on only once all have been started,
// and from the caller's loop, so that a zip which is retried does not nest.
func (j *join) Run(Worker) Step {
	for j.started < len(j.arms) {
		a := j.arms[j.started].state()
		step := j.arms[j.started].start(&j.above)
		j.started++
		if j.started == len(j.arms) && j.failed == nil {
			return step
		}
		if DriveUntil(step, func(next Step) bool { return next == Step(a) }) == nil {
			continue
		}
		if a.isFirst() {
			j.failed = a
			j.cancelOthers(a.err)
		} else {
			a.leave()
		}
	}
	return j.failed.leave()
}

// Fail goes on after a Goexit, which the arm has been told of.
func (j *join) Fail(error) Step { return j }

func (a *armState) Run(Worker) Step {
	if a.isFirst() {
		a.join.cancelOthers(a.err)
	}
	return a.leave()
}

func (a *armState) Fail(error) Step { return a.leave() }

func (a *armState) isFirst() bool {
	return a.err != nil && !a.join.delayErrors && a.join.first.CompareAndSwap(nil, a)
}

func (j *join) cancelOthers(err error) {
	j.below.Hold()
	defer func() { j.sendsEarly = !j.above.Has(scope.Unsettled) }()
	j.above.Stop(Outcome(err))
}

func (a *armState) leave() Step {
	if a.left {
		return nil
	}
	a.left = true
	j, err := a.join, a.err
	early := j.first.Load() == a && j.sendsEarly
	switch {
	case j.pending.Add(-1) == 0:
		j.end = joinEnd{j, j.first.Load() != a && j.sendsEarly}
		return &j.end
	case early:
		return j.send(err)
	}
	return nil
}

func (j *join) send(err error) Step {
	if j.scheduler == nil || j.below.Ended() {
		return j.owner.fail(err)
	}
	return onScheduler(j.scheduler, j.below, &joinFailure{j, err})
}

type joinFailure struct {
	join *join
	err  error
}

func (f *joinFailure) Run(Worker) Step { return f.join.owner.fail(f.err) }

func (f *joinFailure) Fail(err error) Step {
	return f.join.owner.fail(f.join.below.Settle(err, Outcome(f.err)))
}

// joinEnd is the step after the last arm.
type joinEnd struct {
	join *join
	sent bool
}

func (e *joinEnd) Run(Worker) Step {
	j := e.join
	if j.first.Load() == nil && !slices.ContainsFunc(j.arms, func(a joinArm) bool { return a.state().err != nil }) {
		j.above.Stop(nil)
		if j.scheduler == nil {
			return j.owner
		}
		return j.hop.to(j.scheduler, j.below, j.owner)
	}
	j.discardAll()
	j.above.Stop(nil)
	verdict, first := j.verdict(), j.first.Load()
	if e.join = nil; e.sent {
		defer j.below.Release()
		for _, a := range j.arms {
			if a.state() != first {
				j.above.Report(Outcome(a.state().err))
			}
		}
		return nil
	}
	for _, a := range j.arms {
		if first != nil && a.state() != first {
			verdict = j.above.Settle(verdict, Outcome(a.state().err))
		}
	}
	if first != nil {
		j.below.Release()
	}
	return j.send(cmp.Or(verdict, NoValue))
}

// Fail starts again after a Goexit in a discard hook, unless the end is under way.
func (e *joinEnd) Fail(error) Step {
	if e.join == nil {
		return nil
	}
	return e
}

// verdict returns the error of the join. If it was cut short, the delayed errors are settled, so that none is lost.
func (j *join) verdict() error {
	if first := j.first.Load(); first != nil {
		return Outcome(first.err)
	}
	errs := make([]error, len(j.arms))
	for i, a := range j.arms {
		errs[i] = Outcome(a.state().err)
	}
	verdict := j.below.Interruption()
	if verdict == nil {
		return fault.Several(errs...)
	}
	for _, err := range errs {
		verdict = j.above.Settle(verdict, err)
	}
	return verdict
}

func (j *join) discardAll() {
	if j.onlyEnds {
		return
	}
	for _, a := range j.arms {
		a.discard(j.below)
	}
}
