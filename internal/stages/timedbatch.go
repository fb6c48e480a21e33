package stages

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// BatchLimits say when a batch of [TimedBatch] is due.
type BatchLimits[T any] struct {
	Size, MaxWeight int
	Weigh           func(T) int // nil if only the size counts
	Wait            time.Duration
	FlushOnError    bool

	// Urgent, if set, makes the batch of an element due at once. It is asked when the element
	// comes, and again at each signal of Recheck.
	Urgent  func(T) bool
	Recheck *stream.Plan[struct{}]
}

// TimedBatch returns the Plan that sends the elements of src in slices, within limits.
func TimedBatch[T any, S ~[]T](name string, src *stream.Plan[T], limits BatchLimits[T]) *stream.Plan[S] {
	stage := meta.Stage{Name: name, Upstream: src, Buffer: limits.Size, Keeps: meta.Tied | meta.Patient}
	if limits.Urgent != nil {
		stage.Others, stage.Keeps = []meta.Node{limits.Recheck}, meta.Tied
	}
	return loop.NewMachine(stage, func(m *loop.Machine[S]) func() {
		b := &timedBatch[T, S]{m: m, in: m.Open(src, 0), timer: m.NewTimer(), limits: limits, expected: min(limits.Size, firstTimedBatch)}
		b.in.DelayError = limits.FlushOnError
		if limits.Weigh == nil {
			b.in.Request(int64(limits.Size))
		}
		if limits.Urgent != nil {
			b.recheck = m.Open(limits.Recheck, 1)
		}
		m.OnClose = func(error) { m.Scope().DiscardAll(b.elements) }
		return b.step
	})
}

// firstTimedBatch is small, because a batch that is cut by time may never come near its size.
const firstTimedBatch = 16

type timedBatch[T any, S ~[]T] struct {
	m      *loop.Machine[S]
	in     *loop.Inlet[T]
	timer  *loop.Timer
	limits BatchLimits[T]

	elements S
	expected int // the capacity of the next slice
	weight   int
	next     int // the weight of the inlet's first element, if weighed
	weighed  bool

	recheck *loop.Inlet[struct{}]
	urgent  bool
}

func (b *timedBatch[T, S]) step[_ lazy]() {
	for b.recheck != nil && b.recheck.Ready() {
		b.recheck.Take()
		b.urgent = slices.ContainsFunc(b.elements, b.limits.Urgent)
	}
	for {
		due := b.fill() || b.urgent || b.timer.Due() || b.in.Done()
		if !due || b.elements == nil || !b.m.Wanted() {
			break
		}
		full := b.elements
		b.elements, b.expected, b.weight, b.urgent = nil, len(full), 0, false
		b.timer.Stop()
		b.m.Emit(full)
		if b.limits.Weigh == nil {
			b.in.Request(int64(len(full)))
		}
	}
	if b.in.Done() && b.elements == nil && b.m.Live() {
		b.m.Close(b.in.Err())
	}
}

// fill takes the elements that fit, and reports whether the batch is full.
func (b *timedBatch[T, S]) fill[_ lazy]() bool {
	if b.limits.Weigh != nil {
		return b.fillByWeight()
	}
	for b.in.Ready() {
		b.take()
	}
	return len(b.elements) == b.limits.Size
}

// fillByWeight asks for one element at a time, because any of them may be the heavy one.
func (b *timedBatch[T, S]) fillByWeight[_ lazy]() bool {
	for len(b.elements) < b.limits.Size && b.weight < b.limits.MaxWeight {
		if b.in.Follow(1); !b.in.Ready() {
			return false
		}
		if !b.weighed {
			b.next, b.weighed = b.limits.Weigh(b.in.Peek()), true
		}
		if b.next < 0 {
			b.m.Close(fault.Check("BufferWeighted").AtLeast("the weight of an element", b.next, 0).Err)
			return false
		}
		if b.elements != nil && b.next > b.limits.MaxWeight-b.weight {
			break
		}
		b.weight, b.weighed = b.weight+b.next, false
		b.take()
	}
	return true
}

func (b *timedBatch[T, S]) take[_ lazy]() {
	if b.elements == nil {
		b.elements = make(S, 0, b.expected)
		b.timer.Start(b.limits.Wait)
	}
	v := b.in.Take()
	b.elements = append(b.elements, v)
	b.urgent = b.urgent || b.limits.Urgent != nil && b.limits.Urgent(v)
}
