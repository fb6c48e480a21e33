package operators

import (
	"context"
	"iter"
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Just sends one value.
func Just[T any](value T) millrace.Publisher[T] { return stream.Just(value) }

// Empty completes at once.
func Empty[T any]() millrace.Publisher[T] { return stream.Empty[T]() }

// Never sends nothing, and does not end.
func Never[T any]() millrace.Publisher[T] { return stream.Never[T]() }

// Error fails at once with err.
func Error[T any](err error) millrace.Publisher[T] {
	if err == nil {
		err = fault.Missing("Error", "err")
	}
	return stream.Failed[T](err)
}

// FromSlice sends the elements of a slice, which it does not copy.
func FromSlice[T any](elements []T) millrace.Publisher[T] {
	if len(elements) == 0 {
		return Empty[T]()
	}
	return stages.Slice("FromSlice", elements)
}

// Range sends count integers from start on.
func Range(start, count int) millrace.Publisher[int] {
	fits := start <= 0 || count-1 <= math.MaxInt-start
	if err := fault.Check("Range").AtLeast("count", count, 0).That(fits, "count", count, "a range that fits in an int").Err; err != nil {
		return Error[int](err)
	}
	return stages.Range(start, count)
}

// FromSeq sends the elements of an iterator, which runs only while there is demand.
func FromSeq[T any](seq iter.Seq[T]) millrace.Publisher[T] {
	if seq == nil {
		return missing[T]("FromSeq", "seq")
	}
	return stages.Produce("FromSeq", func(_ context.Context, emit func(T) bool) error {
		seq(emit)
		return nil
	})
}

// Create sends what produce emits, and ends when it returns.
func Create[T any](produce func(ctx context.Context, emit func(T) bool) error) millrace.Publisher[T] {
	if produce == nil {
		return missing[T]("Create", "produce")
	}
	return stages.Produce("Create", produce)
}

// FromChan receives from ch, on a goroutine of its own, while there is demand.
func FromChan[T any](ch <-chan T) millrace.Publisher[T] {
	if ch == nil {
		return missing[T]("FromChan", "ch")
	}
	receive := func(ctx context.Context) (v T, open bool, err error) {
		select {
		case v, open = <-ch: // a receive that need not wait costs half as much by itself
		default:
			select {
			case v, open = <-ch:
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		return v, open, err
	}
	return loop.OnScheduler(stream.Detach(stages.Generate(meta.Stage{Name: "FromChan", Traits: meta.Volatile}, func() func(context.Context) (T, bool, error) { return receive })))
}

// missing is the stream of an operator whose argument is nil.
func missing[T any](operator, argument string) millrace.Publisher[T] {
	return Error[T](fault.Missing(operator, argument))
}
