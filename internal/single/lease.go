package single

import (
	"cmp"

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
//   - A commit starts only if the consumer has not been told of a failure. If the work has
//     completed and committed, a failure of another release is in doubt, so nothing retries it.
type Lease struct {
	lease    scope.Lease
	endHooks scope.EndHooks
	below    *scope.Scope
	releaser Releaser
	k        Cont[struct{}]

	commits   bool         // the next release is a commit
	endsFirst bool         // the end does not wait for callbacks that are still running
	scheduler *pool.Target // where it goes on after it has waited for them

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
	l.endsFirst, l.scheduler = body.Is(meta.Streams), l.below.SchedulerBelow(body)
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
		l.live = uncancellable(l.below)
		Drive(onScheduler(cmp.Or(l.scheduler, pool.Goroutines), l.live, (*leaseIdle)(l)), Worker{})
		return
	}
	late, done := l.below.Late()
	l.live, l.late, l.commits = uncancellable(late), done, false
	Drive((*leaseRelease)(l), Worker{})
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
	switch {
	case l.lease.End():
		l.live = uncancellable(l.below)
		return (*leaseIdle)(l)
	case l.endsFirst:
		return l.k.Resume(struct{}{}, l.outcome)
	}
	l.endHooks.Run(nil) // or groups that nobody has subscribed to would hold the release up
	return nil
}

// Fail is reached by a Goexit from an end hook. Idle still follows.
func (*leaseEnd) Fail(error) Step { return nil }

func (l *leaseIdle) Run(Worker) Step {
	l.commits = l.commits && l.outcome == nil
	if l.commits && !l.below.BeginCommit() {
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

// releaseFailure returns the error of all the releases, or nil.
func (l *leaseClose) releaseFailure() error {
	if !IsEmpty(l.commit) {
		if err := l.below.EndCommit(l.commit); err != nil {
			return both(err, l.failure)
		}
		l.lease.NoteCommit()
	}
	if l.outcome == nil && l.lease.Committed() {
		return scope.MarkInDoubt(l.failure)
	}
	return l.failure
}

func (l *leaseClose) Run(Worker) Step {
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
