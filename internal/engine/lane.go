package engine

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// laneBudget is how many turns or elements a lane gets through before it lets
// queued tasks have its slot.
const laneBudget = 256

// A lane carries the ownership of a Core's gate to its home scheduler. It holds
// no slot while the Core is idle.
//
// While the task is queued, the gate belongs to whoever claims it first: the
// task, its rejection, or a Cancel that must not wait behind blocked workers.
type lane struct {
	task   pool.Task
	core   *Core
	home   *pool.Target
	queued atomic.Bool
	spent  int // of this task's budget

	// Asking an upstream for more takes a stack that a lone element should not pay for.
	// So it is grown in advance only if the last two tasks needed it.
	deep, wasDeep bool
}

func newLane(core *Core, home *pool.Target) *lane {
	l := &lane{core: core, home: home}
	l.task.Job = l
	return l
}

// dispatch sends the gate, which the caller owns, home.
func (l *lane) dispatch() {
	if l.core.closed {
		l.core.drain() // only sweeping up is left, and that runs anywhere
		return
	}
	if !l.core.cancelled() && l.home.StartAlone((*laneAtHome)(l)) {
		return
	}
	l.queued.Store(true)
	if l.core.cancelled() {
		l.Run()
	} else if err := l.core.scope.submit(l.home, &l.task); err != nil {
		l.Reject(err)
	}
}

func (l *lane) claim() bool { return l.queued.CompareAndSwap(true, false) }

func (l *lane) Run() {
	if l.claim() {
		(*laneAtHome)(l).Run()
	}
}

// laneAtHome is a lane that has a slot and the gate.
type laneAtHome lane

func (l *laneAtHome) Run() {
	if l.deep && l.wasDeep {
		pool.GrowStack()
	}
	l.spent, l.deep, l.wasDeep = 0, false, l.deep
	l.core.drain()
}

func (l *lane) Reject(err error) {
	if !l.claim() {
		return
	}
	if !l.core.cancelled() {
		l.core.closeFirst(err)
	}
	l.core.drain()
}

// steal runs a cancelled Core in place if it is waiting in the queue.
func (l *lane) steal() {
	if l.claim() {
		l.home.Withdraw(&l.task)
		l.core.drain()
	}
}

// yield reports whether it has passed the gate on to a task at the back of the queue.
func (l *lane) yield() bool {
	if l.spent++; l.spent < laneBudget || l.home.Pool == nil || !l.core.Live() || l.core.scope.hooks.blocked != nil {
		return false
	}
	l.spent, l.deep = 0, true
	contended, err := l.home.Pool.Contended()
	if err != nil {
		l.core.Close(err)
	}
	if !contended {
		return false
	}
	l.queued.Store(true)
	l.home.Pool.Requeue(l.home.Decorated(&l.task))
	if l.core.cancelled() {
		l.steal()
	}
	return true
}
