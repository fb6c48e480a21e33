package single

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// Retry returns the Node that runs src again when it fails, if and when policy says.
func Retry[A, T, P any, PA rule.Attempts[A, P]](name string, src *Node[T], policy P) *Node[T] {
	r := newRetry[A, T, P, PA](name, src, policy)
	return r.node.Init(r, src.Facts().Below(meta.Detached|meta.Calls))
}

func newRetry[A, T, P any, PA rule.Attempts[A, P]](name string, src *Node[T], policy P) *retry[T, A, P, PA] {
	r, losses := allocWith[retry[T, A, P, PA], scope.Losses](src.Facts().MayLose())
	r.name, r.src, r.policy, r.losses = name, src, policy, losses
	return r
}

type retry[T, A, P any, PA rule.Attempts[A, P]] struct {
	node   Node[T]
	name   string
	src    *Node[T]
	policy P

	frame    frame[T]
	above    *scope.Scope
	losses   *scope.Losses
	attempts A
	failure  error // nil while the next attempt is due
	last     error // the failure, while it waits after it
}

func (r *retry[T, A, P, PA]) Describe() (string, meta.Node, *pool.Target) { return r.name, r.src, nil }

func (r *retry[T, A, P, PA]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !r.node.Claim() {
		r = newRetry[A, T, P, PA](r.name, r.src, r.policy)
	}
	r.frame, r.above = frame[T]{sc, k}, sc
	if err := PA(&r.attempts).Reset(r.policy); err != nil {
		return r.Fail(err)
	}
	if r.losses != nil {
		r.above = r.losses.Track(sc)
	}
	return r.src.Start(r.above, r)
}

func (r *retry[T, A, P, PA]) Resume(v T, err error) Step {
	if r.failure = Outcome(err); r.failure != nil {
		return r
	}
	r.above = nil
	return r.frame.finish(v, err)
}

func (r *retry[T, A, P, PA]) Run(Worker) Step {
	sc := r.frame.sc
	if sc.Ended() {
		return r.Fail(sc.Interruption())
	}
	if r.failure == nil {
		r.last = nil
		return r.src.Start(r.above, r)
	}
	delay, err := rule.Retry(sc, r.name, r.losses, PA(&r.attempts), r.failure)
	failure := r.failure
	r.failure = nil
	switch {
	case err != nil:
		return r.Fail(err)
	case delay > 0:
		r.last = failure
		return sleep(sc, delay, r)
	case r.src.Is(meta.Inline) || r.src.Is(meta.Detached):
		return r
	}
	return onScheduler(sc.Scheduler(), sc, r)
}

func (r *retry[T, A, P, PA]) Fail(err error) Step {
	r.above = nil
	return r.frame.fail(r.frame.sc.Settle(rule.Interrupted(r.frame.sc, err, r.last), r.failure))
}

func (*retry[T, A, P, PA]) restarts() bool { return true }
