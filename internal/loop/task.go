package loop

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// Budget is how many iterations or elements a task gets through before it lets
// queued tasks have its slot.
const Budget = 256

// A loopTask carries the ownership of a Loop's gate to its scheduler. It holds
// no slot while the Loop is idle.
//
// While the task is queued, the gate belongs to whoever claims it first: the
// task, its rejection, or a Cancel that must not wait behind blocked workers.
type loopTask struct {
	task      pool.Task
	loop      *Loop
	scheduler *pool.Target
	queued    atomic.Bool
	spent     int // of this task's budget

	// Requesting from an upstream needs a deep stack, and growing one would delay a lone
	// element. So it is grown in advance only if the last two tasks made a request.
	deep, wasDeep bool
}

func newLoopTask(lp *Loop, scheduler *pool.Target) *loopTask {
	l := &loopTask{loop: lp, scheduler: scheduler}
	l.task.Job = l
	return l
}

// dispatch sends the gate, which the caller owns, to the scheduler.
func (l *loopTask) dispatch() {
	if l.loop.closed {
		drain(l.loop) // only sweeping up is left, and that runs anywhere
		return
	}
	l.queued.Store(true)
	if l.loop.cancelled() {
		l.Run()
	} else if err := l.loop.scope.Submit(l.scheduler, &l.task); err != nil {
		l.Reject(err)
	}
}

func (l *loopTask) claim() bool { return l.queued.CompareAndSwap(true, false) }

func (l *loopTask) Run() {
	if !l.claim() {
		return
	}
	if !l.loop.started {
		pool.GrowStackToStart()
	} else if l.deep && l.wasDeep {
		pool.GrowStack()
	}
	l.spent, l.deep, l.wasDeep = 0, false, l.deep
	drain(l.loop)
}

func (l *loopTask) Reject(err error) {
	if !l.claim() {
		return
	}
	if !l.loop.cancelled() {
		l.loop.closeFirst(err)
	}
	drain(l.loop)
}

// steal runs a cancelled Loop in place if it is waiting in the queue.
func (l *loopTask) steal() {
	if l.claim() {
		l.scheduler.Withdraw(&l.task)
		drain(l.loop)
	}
}

// yield reports whether it has passed the gate on to a task at the back of the queue.
func (l *loopTask) yield() bool {
	if l.spent++; l.spent < Budget || l.scheduler.Pool == nil || !l.loop.Live() {
		return false
	}
	l.spent, l.deep = 0, true
	contended, err := l.scheduler.Pool.Contended()
	if err != nil {
		l.loop.Close(err)
	}
	if contended {
		l.requeue()
	}
	return contended
}

// requeue passes the gate on to a task at the back of the pool's queue.
func (l *loopTask) requeue() {
	l.queued.Store(true)
	l.scheduler.Pool.Requeue(l.scheduler.Decorated(&l.task))
	if l.loop.cancelled() {
		l.steal()
	}
}
