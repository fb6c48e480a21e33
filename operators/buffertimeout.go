package operators

import (
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferTimeout sends the elements in slices of up to size, each due at most wait
// after its first element. It takes [FlushOnError].
func BufferTimeout[T any, S ~[]T](src millrace.Publisher[T], size int, wait time.Duration, options ...BufferOption) millrace.Publisher[S] {
	const name = "BufferTimeout"
	return bufferTimed[T, S](name, fault.Check(name), src, stages.BatchLimits[T]{Size: size, Wait: wait}, options)
}

// BufferWeighted is [BufferTimeout] whose slices also weigh at most maxWeight, unless one
// element alone is heavier.
func BufferWeighted[T any, S ~[]T](src millrace.Publisher[T], size, maxWeight int, weigh func(T) int, wait time.Duration, options ...BufferOption) millrace.Publisher[S] {
	const name = "BufferWeighted"
	args := fault.Check(name).AtLeast("maxWeight", maxWeight, 1).Given("weigh", weigh != nil)
	return bufferTimed[T, S](name, args, src, stages.BatchLimits[T]{Size: size, MaxWeight: maxWeight, Weigh: weigh, Wait: wait}, options)
}

// A BufferOption adjusts [BufferTimeout] or [BufferWeighted].
type BufferOption struct{ flushOnError bool }

// FlushOnError sends a partial batch before an error, which would otherwise discard it.
func FlushOnError() BufferOption { return BufferOption{flushOnError: true} }

func bufferTimed[T any, S ~[]T](name string, args fault.Args, src millrace.Publisher[T], limits stages.BatchLimits[T], options []BufferOption) millrace.Publisher[S] {
	args = args.AtLeast("size", limits.Size, 1).Positive("wait", limits.Wait)
	if err := args.Given("an option", !slices.Contains(options, BufferOption{})).Err; err != nil {
		return Error[S](err)
	}
	limits.FlushOnError = slices.Contains(options, FlushOnError())
	return stages.TimedBatch[T, S](name, stream.PlanOf(src), limits)
}
