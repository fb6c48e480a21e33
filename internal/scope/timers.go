package scope

import (
	"container/heap"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
)

// A Timer is a deadline in a subscription's heap. The Monos in one subscription
// share one timer of the runtime, which is seldom touched.
type Timer struct {
	Owner interface{ Fire() }
	at    time.Duration
	index int // in the heap, plus one
}

type timers struct {
	mu    sync.Mutex
	heap  timerHeap
	room  [6]*Timer
	alarm clock.Alarm
}

// StartTimer has t.Owner fired at the given reading of the clock, on a goroutine of its own.
func (s *Scope) StartTimer(t *Timer, now, at time.Duration) {
	q := &s.waits.run.extras().timers
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.heap == nil {
		q.heap = q.room[:0]
	}
	t.at = at
	heap.Push(&q.heap, t)
	if t.index == 1 {
		q.arm(now)
	}
}

// StopTimer reports whether t was stopped before it fired.
func (s *Scope) StopTimer(t *Timer) bool {
	q := &s.waits.run.extras().timers
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.index == 0 {
		return false
	}
	heap.Remove(&q.heap, t.index-1)
	if len(q.heap) == 0 && s.waits.run.ended.Load() {
		q.alarm.Release()
	}
	return true
}

func (q *timers) arm(now time.Duration) {
	q.alarm.SetAt(now, q.heap[0].at, func() func() { return q.ring })
}

func (q *timers) ring() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.alarm.Rang()
	now := clock.Now()
	for len(q.heap) > 0 && q.heap[0].at <= now {
		go q.heap[0].Owner.Fire()
		heap.Pop(&q.heap)
	}
	if len(q.heap) > 0 {
		q.arm(now)
	} else {
		q.alarm.Release()
	}
}

func (q *timers) close() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.heap) == 0 {
		q.alarm.Release()
	}
}

type timerHeap []*Timer

func (h timerHeap) Len() int           { return len(h) }
func (h timerHeap) Less(i, j int) bool { return h[i].at < h[j].at }

func (h timerHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i+1, j+1
}

func (h *timerHeap) Push(x any) {
	t := x.(*Timer) //nolint:errcheck // nothing else is pushed
	*h = append(*h, t)
	t.index = len(*h)
}

func (h *timerHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last], *h, t.index = nil, (*h)[:last], 0
	return t
}
