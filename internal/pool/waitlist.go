package pool

import "github.com/millrace-go/millrace/internal/queue"

// A waitlist is a Pool's one queue. Plain functions are never withdrawn, so they
// wait in a ring with no Task, and each Task notes how many came before it.
type waitlist struct {
	tasks taskList
	funcs queue.FIFO[Func]
	taken int64 // how many functions have left the front
}

// largestIdleRing is how many functions an empty waitlist keeps room for.
const largestIdleRing = 16384

func (w *waitlist) len() int { return w.tasks.size + w.funcs.Len() }

func (w *waitlist) funcsSoFar() int64 { return w.taken + int64(w.funcs.Len()) }

func (w *waitlist) push(t *Task) {
	t.stamp = w.funcsSoFar()
	w.tasks.push(t)
}

func (w *waitlist) pushFunc(f Func) { w.funcs.Push(f) }

func (w *waitlist) remove(t *Task) Job {
	w.tasks.remove(t)
	return t.Job
}

// popFront removes the oldest entry, and tells a Task whether the pool is hot.
func (w *waitlist) popFront(hot bool) Job {
	if t := w.tasks.front; t != nil && (t.stamp <= w.taken || w.funcs.Len() == 0) {
		t.Hot = hot
		return w.remove(t)
	}
	f := w.funcs.Pop()
	if w.taken++; w.len() == 0 && w.funcs.Cap() > largestIdleRing {
		w.funcs = queue.FIFO[Func]{}
	}
	return f
}

// popBack removes the newest entry.
func (w *waitlist) popBack() Job {
	if t := w.tasks.back; t != nil && (t.stamp >= w.funcsSoFar() || w.funcs.Len() == 0) {
		return w.remove(t)
	}
	return w.funcs.PopBack()
}
