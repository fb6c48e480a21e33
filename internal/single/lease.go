package single

import (
	"cmp"
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Releaser gives back what one subscription has held.
type Releaser interface {
	// NextRelease returns the next release to run, or nil. It may call a user's function,
	// and is called again if that panics.
	NextRelease(outcome error) *Node[struct{}]
}

// A Lease has the rules of Using, for a Mono and for a Flux.
//
// Invariants:
//   - The releases start once the body has ended and every callback in it has really
//     returned, even one that a Timeout gave up on. They run under a live context.
//   - A release may fail, as a commit can, so the end waits for it. Only a stream
//     of groups cannot wait, for their readers may need the end first.
//   - A commit starts only if the consumer has not been told of a failure. Unless the work has failed,
//     the releases after a commit count as part of it, so nothing retries if they fail or time out.
//   - A Timeout can stop waiting for the releases, unless the body ran in place.
type Lease struct {
	lease    scope.Lease
	endHooks scope.EndHooks
	below    *scope.Scope
	releaser Releaser
	k        Cont[struct{}]

	commits     bool         // the next release is a commit
	afterCommit bool         // the work has committed, and has not failed
	counted     bool         // it owes an EndCommit
	endsFirst   bool         // the end does not wait for callbacks that are still running
	detached    bool         // the body runs on other goroutines
	scheduler   *pool.Target // where it goes on after it has waited for them

	outcome error
	live    *scope.Scope // that of the releases
	commit  error        // the result of the commit, or NoValue if there was none
	failure error        // of the other releases
	late    func()       // set if the end has gone ahead; it ends the wait of a blocking call
}

// Open returns the Scope for the work under l. K is resumed with the outcome of
// the stream. With commits, a release that is told nil is a commit.
func (l *Lease) Open(below *scope.Scope, releaser Releaser, commits bool, k Cont[struct{}]) *scope.Scope {
	l.below, l.releaser, l.commits, l.k, l.commit = below, releaser, commits, k, NoValue
	l.lease.Open(l.endHooks.Enclose(below), l)
	return &l.lease.Above
}

// SetBody tells l of the stream that is about to use the resource.
func (l *Lease) SetBody(body meta.Facts) {
	l.endsFirst, l.detached, l.scheduler = body.Is(meta.Streams), body.Is(meta.Detached), l.below.SchedulerBelow(body)
}

// End returns the first step after the work under l has ended.
func (l *Lease) End(outcome error) Step {
	l.outcome = l.below.AsCancelled(outcome)
	return (*leaseEnd)(l)
}

// Idle may be called behind a hub's gate, or on the scheduler of a callback that was given up
// on. So the stages below go on elsewhere.
func (l *Lease) Idle() {
	if !l.endsFirst {
		Drive(l.releaseOn(cmp.Or(l.scheduler, pool.Goroutines)), Worker{})
		return
	}
	late, done := l.below.Late()
	l.live, l.late, l.commits = uncancellable(late), done, false
	Drive((*leaseRelease)(l), Worker{})
}

// releaseOn returns the step that starts the releases on target or, if that is nil, in place.
func (l *Lease) releaseOn(target *pool.Target) Step {
	l.live = uncancellable(l.below)
	return onScheduler(target, l.live, (*leaseIdle)(l))
}

func uncancellable(sc *scope.Scope) *scope.Scope { return sc.WithDemand(nil).Uncancellable() }

// The steps of a Lease, in their order.
type (
	leaseEnd     Lease
	leaseIdle    Lease
	leaseRelease Lease
	leaseClose   Lease
)

func (l *leaseEnd) Run(Worker) Step {
	switch idle := l.lease.End(); {
	case idle && l.mayHoldUpTimeout():
		return (*Lease)(l).releaseOn(pool.Goroutines)
	case idle:
		return (*Lease)(l).releaseOn(nil)
	case l.endsFirst:
		return l.k.Resume(struct{}{}, l.outcome)
	}
	l.endHooks.Run(nil) // or groups that nobody has subscribed to would hold the release up
	return nil
}

// mayHoldUpTimeout reports whether the end may have come on the goroutine of a Timeout that is
// giving up, or on that of its caller, which picks up the end of a quick call.
func (l *leaseEnd) mayHoldUpTimeout() bool {
	return l.below.UnderTimeout() &&
		(l.detached && l.scheduler == nil || errors.Is(l.below.Interruption(), millrace.ErrTimeout))
}

// Fail is reached by a Goexit from an end hook. Idle still follows.
func (*leaseEnd) Fail(error) Step { return nil }

func (l *leaseIdle) Run(Worker) Step {
	l.commits = l.commits && l.outcome == nil
	l.afterCommit = l.lease.Committed() && !scope.IsFailure(l.outcome)
	l.counted = (l.commits || l.afterCommit) && l.below.BeginCommit()
	if l.commits && !l.counted {
		l.commits, l.outcome = false, scope.ErrCancelled
	}
	return (*leaseRelease)(l)
}

// Fail is reached if the scheduler rejects the step. That is no failure, since the body asked for no further task.
func (l *leaseIdle) Fail(error) Step { return onScheduler(pool.Goroutines, l.live, l) }

func (l *leaseRelease) Run(Worker) Step {
	if release := l.releaser.NextRelease(l.outcome); release != nil {
		return release.Start(l.live, l)
	}
	return (*leaseClose)(l)
}

func (l *leaseRelease) Resume(_ struct{}, err error) Step { return l.Fail(Outcome(err)) }

// Fail goes on with the next release, whatever has become of this one.
func (l *leaseRelease) Fail(err error) Step {
	if l.commits {
		l.commits, l.commit = false, err
	} else {
		l.failure = both(l.failure, err)
	}
	return l
}

func both(a, b error) error {
	if a != nil && b != nil {
		return fault.Several(a, b)
	}
	return cmp.Or(a, b)
}

// tookEffect reports whether the commit may have. One that fails has had no effect, unless it was cut short.
func (l *leaseClose) tookEffect() bool {
	return l.commit == nil || errors.Is(l.commit, context.DeadlineExceeded) || errors.Is(l.commit, context.Canceled)
}

// releaseFailure returns the error of all the releases, or nil.
func (l *leaseClose) releaseFailure() error {
	failure := l.failure
	if !IsEmpty(l.commit) {
		failure = both(l.commit, failure)
	}
	if l.afterCommit || l.tookEffect() {
		return scope.MarkInDoubt(failure)
	}
	return failure
}

func (l *leaseClose) Run(Worker) Step {
	if l.counted {
		l.below.EndCommit(l.tookEffect())
	}
	failure := l.releaseFailure()
	if failure != nil {
		failure = scope.FailedRelease(failure)
	}
	if l.late == nil {
		l.outcome = l.below.Settle(l.outcome, failure)
	} else {
		defer l.late()
		defer l.below.Report(failure)
	}
	l.lease.Close()
	return l.Fail(nil)
}

// Fail is also reached by a Goexit from the release of a Lease below.
func (l *leaseClose) Fail(error) Step {
	if l.late != nil {
		return nil
	}
	return l.k.Resume(struct{}{}, l.outcome)
}
