package delivery

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// shares keep a partition whose calls are slow from taking every slot of a stage. They
// stand above the stage, and pass on at most limit items of one partition at a time. The
// rest wait here, in order, while those of other partitions go by.
//
// A partition with pauseAt items waiting is paused at the source, so only what is on its
// way can follow. Nil shares belong to a flow with no partitions, and do nothing.
type shares[T any] struct {
	limit             int
	pauseAt, resumeAt int
	wake              func()

	mu      sync.Mutex
	of      map[flow.Partition]*portion[T]
	sweepAt int           // the size of that map at which it drops the idle ones
	backed  []*portion[T] // those that have items waiting
}

// A portion is what shares know of one partition.
type portion[T any] struct {
	partition flow.Partition
	inside    int // passed on, and not yet left
	waiting   queue.FIFO[item[T]]
	paused    bool
}

// share returns the input of a stage that need not keep the order between partitions.
// The stage must wrap its callback with calling or expanding.
func share[T any](r *run, in flux.Flux[item[T]], concurrency int) (flux.Flux[item[T]], *shares[T]) {
	if !r.partitioned || concurrency < 2 {
		return in, nil
	}
	s := &shares[T]{limit: concurrency - (concurrency-1)/4 - 1, of: map[flow.Partition]*portion[T]{}}
	// What waits must keep the stage busy until the stages above have filled again.
	s.pauseAt, s.resumeAt = addSlots(r.slots, s.limit), addSlots(r.slots, s.limit/2)
	var wakes flux.Flux[struct{}]
	wakes, s.wake = signals(struct{}{})
	r.flushes = append(r.flushes, s.wake)

	items, changes := stream.PlanOf(in), stream.PlanOf(wakes)
	stage := meta.Stage{Name: "SharePartitions", Upstream: items, Others: []meta.Node{changes}}
	return flux.From(loop.NewMachine(stage, func(m *loop.Machine[item[T]]) func() {
		items, changes := m.Open(items, 0), m.Open(changes, 1)
		m.OnClose = func(error) { s.discard(m) }
		return func() {
			for changes.Ready() {
				changes.Take()
			}
			s.step(m, items)
		}
	})), s
}

func (s *shares[T]) step(m *loop.Machine[item[T]], in *loop.Inlet[item[T]]) {
	for m.Wanted() {
		it, found := s.next(in)
		if !found {
			break
		}
		m.Emit(it)
	}
	// Only this goroutine changes what waits, so it needs no lock to read it.
	switch {
	case !m.Live():
	case in.Done() && len(s.backed) == 0:
		m.Close(nil)
	case !slices.ContainsFunc(s.backed, s.overflows):
		in.Follow(m.Room())
	}
}

// overflows bounds what waits where a pause cannot: one message may give any number of values.
func (s *shares[T]) overflows(p *portion[T]) bool { return p.waiting.Len()-s.pauseAt >= DefaultWindow }

// next returns an item whose partition has room, and counts it as inside.
func (s *shares[T]) next(in *loop.Inlet[item[T]]) (it item[T], found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, p := range s.backed {
		if s.enter(p) {
			return s.pop(i), true
		}
	}
	for in.Ready() {
		it = in.Take()
		p := s.portionOf(it.receipt.partition())
		if p.waiting.Len() == 0 && s.enter(p) {
			return it, true
		}
		s.push(p, it)
	}
	return item[T]{}, false
}

func (s *shares[T]) portionOf(partition flow.Partition) *portion[T] {
	p := s.of[partition]
	if p == nil {
		if len(s.of) >= s.sweepAt { // each rebalance brings new partitions
			maps.DeleteFunc(s.of, func(_ flow.Partition, p *portion[T]) bool { return p.inside+p.waiting.Len() == 0 })
			s.sweepAt = 2*len(s.of) + 64
		}
		p = &portion[T]{partition: partition}
		s.of[partition] = p
	}
	return p
}

func (s *shares[T]) enter(p *portion[T]) bool {
	if p.inside >= s.limit && !p.partition.Alone() {
		return false
	}
	p.inside++
	return true
}

// calling returns call with its item leaving when it returns.
func (s *shares[T]) calling[R any](call func(context.Context, item[T]) (R, error)) func(context.Context, item[T]) (R, error) {
	if s == nil || call == nil {
		return call
	}
	return func(ctx context.Context, it item[T]) (R, error) {
		defer s.leave(it.receipt.partition())
		return call(ctx, it)
	}
}

// expanding returns inner with its item leaving when the stream ends.
func (s *shares[T]) expanding[R any](inner func(item[T]) flux.Flux[R]) func(item[T]) flux.Flux[R] {
	if s == nil || inner == nil {
		return inner
	}
	return func(it item[T]) flux.Flux[R] {
		p := it.receipt.partition()
		return inner(it).DoFinally(func(error) { s.leave(p) })
	}
}

func (s *shares[T]) leave(partition flow.Partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.of[partition]
	if p.inside--; p.waiting.Len() > 0 {
		s.wake()
	}
}

func (s *shares[T]) push(p *portion[T], it item[T]) {
	if p.waiting.Push(it); p.waiting.Len() == 1 {
		s.backed = append(s.backed, p)
	}
	if !p.paused && p.waiting.Len() >= s.pauseAt {
		p.paused = true
		p.partition.Pause()
	}
}

func (s *shares[T]) pop(i int) item[T] {
	p := s.backed[i]
	it := p.waiting.Pop()
	if p.paused && p.waiting.Len() <= s.resumeAt {
		p.paused = false
		p.partition.Resume()
	}
	if p.waiting.Len() == 0 {
		s.backed = slices.Delete(s.backed, i, i+1)
	}
	return it
}

func (s *shares[T]) discard(m *loop.Machine[item[T]]) {
	s.mu.Lock()
	var rest []item[T]
	for len(s.backed) > 0 {
		rest = append(rest, s.pop(0))
	}
	s.mu.Unlock()
	m.Scope().DiscardAll(rest)
}

// addSlots is a sum that does not overflow, for a concurrency may be math.MaxInt.
func addSlots(a, b int) int { return max(a+b, a, b) }
