package stages

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Releaser gives back what one subscription has held.
type Releaser interface {
	// Release must not panic. It ends done with its own error, at once or later.
	Release(sc *scope.Scope, outcome error, done scope.Ender)
}

// AttachLeased attaches src, and calls releaser once src has ended and every callback in it
// has really returned, even one that a Timeout gave up on. If that is later than the end,
// the end goes ahead.
func AttachLeased[T any](sc *scope.Scope, src *stream.Plan[T], down stream.Receiver[T], releaser Releaser) stream.Subscription {
	l := &lease{below: sc, down: down.Ender, releaser: releaser}
	l.lease.Open(sc, l)
	return src.Attach(&l.lease.Above, stream.To(down.Next, l))
}

// Using runs acquire, which may be nil, and then the stream of use. The release is a stream too, and runs
// to its end under a live context. It may fail, as a commit can, so the end waits for it. Only
// a stream of groups cannot wait, for their readers may need the end first.
//
// With an acquire it is a UsingWhen, whose release commits if it is told nil.
func Using[T any](acquire *stream.Plan[T], use func() *stream.Plan[T], release func(outcome error) *stream.Plan[struct{}]) *stream.Plan[T] {
	return stream.Wire(meta.Stage{Name: "Lease", Internal: true}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		l := &lease{below: sc, down: down.Ender, releaser: releaseStream(release), patient: true, commits: acquire != nil}
		l.lease.Open(l.endHooks.Enclose(sc), l)
		body := Lazy(meta.Stage{Name: "Use"}, func(*scope.Scope) (*stream.Plan[T], error) {
			plan := use()
			l.patient, l.scheduler = !plan.Is(meta.Streams), sc.SchedulerBelow(plan.Facts())
			return plan, nil
		})
		if acquire != nil {
			body = InOrder(meta.Stage{Name: "Acquire", Upstream: acquire, Others: []meta.Node{body}}, acquire, body)
		}
		return body.Attach(&l.lease.Above, stream.To(down.Next, l))
	})
}

type releaseStream func(outcome error) *stream.Plan[struct{}]

func (r releaseStream) Release(sc *scope.Scope, outcome error, done scope.Ender) {
	stream.RunToEnd(sc.Uncancellable(), r(outcome), done)
}

type lease struct {
	lease     scope.Lease
	below     *scope.Scope
	down      scope.Ender
	releaser  Releaser
	outcome   error
	endHooks  scope.EndHooks
	patient   bool         // the end waits for the release
	scheduler *pool.Target // where it then goes on
	commits   bool         // the release is a commit
}

func (l *lease) End(outcome error) {
	outcome = l.below.AsCancelled(outcome)
	l.outcome = outcome
	switch {
	case l.lease.End():
		l.releaseInTime()
	case !l.patient:
		l.down.End(outcome)
	default:
		l.endHooks.Run(nil) // or groups that nobody has subscribed to would hold the release up
	}
}

// releaseInTime commits only if the consumer has not been told of a failure.
func (l *lease) releaseInTime() {
	l.commits = l.commits && l.outcome == nil
	if l.commits && !l.below.BeginCommit() {
		l.commits, l.outcome = false, scope.ErrCancelled
	}
	l.releaser.Release(l.below, l.outcome, (*releasedInTime)(l))
}

type releasedInTime lease

func (l *releasedInTime) End(err error) {
	outcome := l.outcome
	if l.commits {
		err = l.below.EndCommit(err)
	}
	if err != nil {
		outcome = l.below.Settle(outcome, scope.FailedRelease(err))
	}
	defer l.down.End(outcome)
	l.lease.Close()
}

// Idle may be called behind a hub's gate, or on the scheduler of a callback that was given up
// on. So the stages below go on elsewhere.
func (l *lease) Idle() {
	if l.patient {
		l.resumeOn(cmp.Or(l.scheduler, pool.Goroutines))
		return
	}
	late, done := l.below.Late()
	l.releaser.Release(late, l.outcome, scope.EnderFunc(func(err error) {
		defer done()
		if err != nil {
			defer l.below.Report(scope.FailedRelease(err))
		}
		l.lease.Close()
	}))
}

func (l *lease) resumeOn(target *pool.Target) {
	stream.RunOn(l.below.Uncancellable(), target, func(rejection error) {
		if rejection != nil && target != pool.Goroutines { // the body asked for no further task
			l.resumeOn(pool.Goroutines)
			return
		}
		l.releaseInTime()
	})
}
