package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferTimeout is [flux.Flux.BufferTimeout]. The values of a batch finish, or fail, with it.
// A slice goes early when that of [Flow.Buffer] would.
func (f Flow[T]) BufferTimeout[S []T](size int, wait time.Duration) Flow[S] {
	const name = "BufferTimeout"
	if err := fault.Check(name).AtLeast("size", size, 1).Positive("wait", wait).Err; err != nil {
		return Error[S](err)
	}
	return Flow[S]{func(r *run) flux.Flux[item[S]] {
		in := f.assemble(r)
		limits := stages.BatchLimits[item[T]]{Size: size, Wait: wait, Urgent: awaited[T], Recheck: stream.PlanOf(batching(r, struct{}{}))}
		return flux.From(stages.TimedBatch[item[T], []item[T]](name, stream.PlanOf(in), limits)).TryMap(bundle[T, S])
	}, f.runs}
}

// Buffer sends the values in slices of size, and what is left at the end. The values of
// a batch finish, or fail, with it. It holds one slice, and reads up to one more ahead.
//
// A slice goes early if the source can read no further until one of its values is
// finished, as when the window of [Committed] is full. If the source may fall silent,
// use [Flow.BufferTimeout].
func (f Flow[T]) Buffer[S []T](size int) Flow[S] {
	if err := fault.Check("Buffer").AtLeast("size", size, 1).Err; err != nil {
		return Error[S](err)
	}
	return Flow[S]{func(r *run) flux.Flux[item[S]] {
		in := f.assemble(r)
		return in.
			ConcatWith(flux.Just(item[T]{receipt: endSignal})).
			MergeWith(batching(r, item[T]{receipt: flushSignal}), flux.Prefetch(size)).
			Operate("Buffer", func(out *flux.Emitter[[]item[T]]) flux.Handlers[item[T]] { return collect(out, size) }).
			TryMap(bundle[T, S])
	}, f.runs}
}

// batching notes a stage that makes batches. It returns a stream that sends signal when
// the source has begun to wait for a message.
func batching[T any](r *run, signal T) flux.Flux[T] {
	flushes, flush := signals(signal)
	r.flushes, r.batches, r.partitioned = append(r.flushes, flush), true, false
	return flushes
}

func awaited[T any](it item[T]) bool { return it.receipt.awaited() }

// These stand in for the receipt of an item that is a signal to Buffer. The end is a
// signal because the flushes that are merged in never complete.
var flushSignal, endSignal receipt = new(batch), new(batch)

func collect[T any](out *flux.Emitter[[]item[T]], size int) flux.Handlers[item[T]] {
	var held []item[T]
	return flux.Handlers[item[T]]{OnNext: func(it item[T]) error {
		var due bool
		switch it.receipt {
		case endSignal:
			due = len(held) > 0
			out.Complete()
		case flushSignal:
			due = slices.ContainsFunc(held, awaited[T])
		default:
			held = append(held, it)
			due = len(held) == size || awaited(it)
		}
		if due {
			out.Emit(held)
			held = nil
		}
		return nil
	}}
}

// bundle makes one item of several.
func bundle[T any, S []T](_ context.Context, items []item[T]) (item[S], error) {
	values, b := make(S, len(items)), &batch{parts: make([]receipt, len(items))}
	for i, it := range items {
		values[i], b.parts[i] = it.value, it.receipt
	}
	prune := func(values S) S {
		kept := 0
		for i, part := range b.parts {
			if !dropWithdrawn(part) {
				values[kept], b.parts[kept] = values[i], part
				kept++
			}
		}
		b.parts = b.parts[:kept]
		return values[:kept]
	}
	if values, b.prune = prune(values), prune; len(values) == 0 {
		return item[S]{}, millrace.ErrSkip
	}
	return item[S]{values, b}, nil
}
