package pool

import "github.com/millrace-go/millrace/internal/queue"

// A waitlist is a Pool's one queue. Jobs that are never withdrawn wait in a ring with
// no Task, and each Task notes how many of them came before it.
type waitlist struct {
	tasks taskList
	ring  queue.FIFO[Job]
	taken int64 // how many jobs have left the front of the ring
}

// largestIdleRing is how many jobs an empty waitlist keeps room for.
const largestIdleRing = 16384

func (w *waitlist) len() int { return w.tasks.size + w.ring.Len() }

func (w *waitlist) ringSoFar() int64 { return w.taken + int64(w.ring.Len()) }

func (w *waitlist) push(t *Task) {
	t.stamp = w.ringSoFar()
	w.tasks.push(t)
}

func (w *waitlist) remove(t *Task) Job {
	w.tasks.remove(t)
	return t.Job
}

// popFront removes the oldest entry.
func (w *waitlist) popFront() Job {
	if t := w.tasks.front; t != nil && (t.stamp <= w.taken || w.ring.Len() == 0) {
		return w.remove(t)
	}
	job := w.ring.Pop()
	if w.taken++; w.len() == 0 && w.ring.Cap() > largestIdleRing {
		w.ring = queue.FIFO[Job]{}
	}
	return job
}

// popBack removes the newest entry.
func (w *waitlist) popBack() Job {
	if t := w.tasks.back; t != nil && (t.stamp >= w.ringSoFar() || w.ring.Len() == 0) {
		return w.remove(t)
	}
	return w.ring.PopBack()
}
