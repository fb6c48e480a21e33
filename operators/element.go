package operators

import (
	"fmt"
	"strconv"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Next cancels src at its first element, and sends that once src has released what it holds.
func Next[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return stages.Next(stream.PlanOf(src))
}

// ElementAt sends the element at index, or fails with ErrEmpty.
func ElementAt[T any](src millrace.Publisher[T], index int) millrace.Publisher[T] {
	if err := fault.Check("ElementAt").AtLeast("index", index, 0).Err; err != nil {
		return Error[T](err)
	}
	return required("ElementAt", Next(Skip(src, index)), "no element at index "+strconv.Itoa(index))
}

// Last sends the last element, or fails with ErrEmpty.
func Last[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return required("Last", keepOne(meta.Stage{Name: "KeepLast"}, src, nil), "the stream was empty")
}

// Single sends the only element. It fails with ErrEmpty if there is none, and
// with ErrOverflow at a second.
func Single[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return stream.MarkSingle(switchIfEmpty("Single", SingleOrEmpty(src), stream.Failed[T](rule.ErrNoElement)))
}

var errNotSingle = fmt.Errorf("%w: Single: the stream has more than one element", millrace.ErrOverflow)

// SingleOrEmpty is [Single] that lets an empty stream complete.
func SingleOrEmpty[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return keepOne(meta.Stage{Name: "SingleOrEmpty"}, src, errNotSingle)
}

// SingleOptional is [SingleOrEmpty] that sends a pointer, which is nil for an empty stream.
func SingleOptional[T any, P ~*T](src millrace.Publisher[T]) millrace.Publisher[P] {
	return switchIfEmpty("SingleOptional", Map(SingleOrEmpty(src), func(v T) P { return &v }), stream.Just[P](nil))
}

// keepOne holds the latest element until src completes. A second one fails it
// with tooMany, unless that is nil.
func keepOne[T any](stage meta.Stage, src millrace.Publisher[T], tooMany error) millrace.Publisher[T] {
	stage.Buffer = 1
	return foldFromFirst(stage, src, func(r *stream.Relay[T], kept, v T) T {
		if r.Drop(kept); tooMany != nil {
			r.Stop(tooMany)
		}
		return v
	})
}

func required[T any](name string, src millrace.Publisher[T], lack string) millrace.Publisher[T] {
	return stream.MarkSingle(switchIfEmpty(name, src, stream.Failed[T](fmt.Errorf("%w: %s: %s", millrace.ErrEmpty, name, lack))))
}
