package flux

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/operators"
)

// A Flux is a stream of any number of elements. Its zero value fails with
// millrace.ErrInvalidArgument.
type Flux[T any] struct{ ref[T] }

type ref[T any] = stream.Ref[T]

// lazy is the constraint of a type parameter that only postpones compilation.
type lazy interface{ struct{} }

// From returns any Publisher, such as a Mono, as a Flux. A Publisher of your own must keep
// the rules of Reactive Streams. Its Request is never called twice at once, but Cancel may be
// called during a Request, so that it can stop a source that works within that call.
func From[T any](publisher millrace.Publisher[T]) Flux[T] {
	return Flux[T]{stream.RefTo(stream.PlanOf(publisher))}
}

// Subscribe implements [millrace.Publisher]. Stages that are not on a scheduler
// run within this call, or within a later Request.
func (f Flux[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	stream.Deref(f.ref).Subscribe(ctx, subscriber)
}

// An Option adjusts an operator. Each operator's doc names those it takes; any other fails
// the stream with millrace.ErrInvalidArgument.
type Option = operators.Option

// Prefetch sets how many elements an operator requests ahead from each upstream.
func Prefetch(n int) Option { return operators.Prefetch(n) }

// DelayErrors lets the other streams or calls finish when one fails. The errors
// are joined, and sent at the end.
func DelayErrors() Option { return operators.DelayErrors() }
