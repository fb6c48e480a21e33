package operators

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferTimeout sends the elements in slices of up to size, each due at most wait
// after its first element. It takes [FlushOnError].
func BufferTimeout[T any, S ~[]T](src millrace.Publisher[T], size int, wait time.Duration, options ...BufferOption) millrace.Publisher[S] {
	const name = "BufferTimeout"
	return bufferTimed[T, S](name, fault.Check(name), src, batchLimits[T]{size: size, wait: wait}, options)
}

// BufferWeighted is [BufferTimeout] whose slices also weigh at most maxWeight, unless one
// element alone is heavier.
func BufferWeighted[T any, S ~[]T](src millrace.Publisher[T], size, maxWeight int, weigh func(T) int, wait time.Duration, options ...BufferOption) millrace.Publisher[S] {
	const name = "BufferWeighted"
	args := fault.Check(name).AtLeast("maxWeight", maxWeight, 1).Given("weigh", weigh != nil)
	return bufferTimed[T, S](name, args, src, batchLimits[T]{size, maxWeight, weigh, wait}, options)
}

// A BufferOption adjusts [BufferTimeout] or [BufferWeighted].
type BufferOption struct{ flushOnError bool }

// FlushOnError sends a partial batch before an error, which would otherwise discard it.
func FlushOnError() BufferOption { return BufferOption{flushOnError: true} }

type batchLimits[T any] struct {
	size, maxWeight int
	weigh           func(T) int // nil if only the size counts
	wait            time.Duration
}

func bufferTimed[T any, S ~[]T](name string, args fault.Args, src millrace.Publisher[T], limits batchLimits[T], options []BufferOption) millrace.Publisher[S] {
	args = args.AtLeast("size", limits.size, 1).Positive("wait", limits.wait)
	if err := args.Given("an option", !slices.Contains(options, BufferOption{})).Err; err != nil {
		return Error[S](err)
	}
	plan, flush := stream.PlanOf(src), slices.Contains(options, FlushOnError())
	return loop.NewMachine(meta.Stage{Name: name, Upstream: plan, Buffer: limits.size, Keeps: meta.Tied}, func(m *loop.Machine[S]) func() {
		b := &timedBatch[T, S]{m: m, in: m.Open(plan, 0), timer: m.NewTimer(), limits: limits, expected: min(limits.size, firstTimedBatch)}
		b.in.DelayError = flush
		if limits.weigh == nil {
			b.in.Request(int64(limits.size))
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
	limits batchLimits[T]

	elements S
	expected int // the capacity of the next slice
	weight   int
	next     int // the weight of the inlet's first element, if weighed
	weighed  bool
}

func (b *timedBatch[T, S]) step[_ lazy]() {
	for {
		due := b.fill() || b.timer.Due() || b.in.Done()
		if !due || b.elements == nil || !b.m.Wanted() {
			break
		}
		full := b.elements
		b.elements, b.expected, b.weight = nil, len(full), 0
		b.timer.Stop()
		b.m.Emit(full)
		if b.limits.weigh == nil {
			b.in.Request(int64(len(full)))
		}
	}
	if b.in.Done() && b.elements == nil && b.m.Live() {
		b.m.Close(b.in.Err())
	}
}

// fill takes the elements that fit, and reports whether the batch is full.
func (b *timedBatch[T, S]) fill[_ lazy]() bool {
	if b.limits.weigh != nil {
		return b.fillByWeight()
	}
	for b.in.Ready() {
		b.take()
	}
	return len(b.elements) == b.limits.size
}

// fillByWeight asks for one element at a time, because any of them may be the heavy one.
func (b *timedBatch[T, S]) fillByWeight[_ lazy]() bool {
	for len(b.elements) < b.limits.size && b.weight < b.limits.maxWeight {
		if b.in.Follow(1); !b.in.Ready() {
			return false
		}
		if !b.weighed {
			b.next, b.weighed = b.limits.weigh(b.in.Peek()), true
		}
		if b.next < 0 {
			b.m.Close(fault.Check("BufferWeighted").AtLeast("the weight of an element", b.next, 0).Err)
			return false
		}
		if b.elements != nil && b.next > b.limits.maxWeight-b.weight {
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
		b.timer.Start(b.limits.wait)
	}
	b.elements = append(b.elements, b.in.Take())
}
