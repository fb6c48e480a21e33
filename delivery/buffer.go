package delivery

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// BufferTimeout is [flux.Flux.BufferTimeout]. The values of a batch finish, or fail, with it.
func (f Flow[T]) BufferTimeout[S []T](size int, wait time.Duration) Flow[S] {
	return f.thenHolding(func(_ *run, in flux.Flux[item[T]]) flux.Flux[item[S]] {
		return in.BufferTimeout(size, wait).TryMap(bundle[T, S])
	})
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
		flushes := make(chan item[T], 1)
		r.keyed, r.flushes = nil, append(r.flushes, func() {
			select {
			case flushes <- item[T]{receipt: flushSignal}:
			default: // one is on its way
			}
		})
		return f.assemble(r).
			ConcatWith(flux.Just(item[T]{receipt: endSignal})).
			MergeWith(flux.FromChan(flushes), flux.Prefetch(size)).
			Operate("Buffer", func(out *flux.Emitter[[]item[T]]) flux.Handlers[item[T]] { return collect(out, size) }).
			TryMap(bundle[T, S])
	}, f.runs}
}

// These stand in for the receipt of an item that is a signal to Buffer. The end is a
// signal because the flushes that are merged in never complete.
var flushSignal, endSignal receipt = new(batch), new(batch)

func collect[T any](out *flux.Emitter[[]item[T]], size int) flux.Handlers[item[T]] {
	var held []item[T]
	awaited := func(it item[T]) bool { return it.receipt.awaited() }
	return flux.Handlers[item[T]]{OnNext: func(it item[T]) error {
		var due bool
		switch it.receipt {
		case endSignal:
			due = len(held) > 0
			out.Complete()
		case flushSignal:
			due = slices.ContainsFunc(held, awaited)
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
	values, parts := make(S, 0, len(items)), make([]receipt, 0, len(items))
	for _, it := range items {
		if !dropWithdrawn(it.receipt) {
			values, parts = append(values, it.value), append(parts, it.receipt)
		}
	}
	if len(values) == 0 {
		return item[S]{}, millrace.ErrSkip
	}
	return item[S]{values, &batch{parts: parts}}, nil
}
