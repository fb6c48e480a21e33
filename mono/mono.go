// Package mono builds streams of at most one value. A [Mono] describes a call that has not
// been made yet: make one with [Go] or [FromFunc], add timeouts, retries and fallbacks, and
// run it with [Mono.Block].
//
// A Mono sends its value only once it has ended, so no error follows a value, unless ctx ends just then.
// The doc of package flux has the words and the rules for every operator. To go on as a Flux, use flux.From.
package mono

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/operators"
)

// A Mono ends with a value, with none, or with an error. Its zero value fails
// with millrace.ErrInvalidArgument.
type Mono[T any] struct{ ref[T] }

type ref[T any] = stream.MonoRef[T]

// lazy is the constraint of a type parameter that only postpones compilation.
type lazy interface{ struct{} }

// From returns the first element of any Publisher as a Mono, and cancels the rest.
func From[T any](publisher millrace.Publisher[T]) Mono[T] {
	plan := stream.PlanOf(publisher)
	if plan.Is(meta.Single) {
		return wrap(plan)
	}
	return wrap(operators.Next(plan))
}

// wrap is for a stream that an operator has just made, and that has at most one element.
func wrap[T any](publisher millrace.Publisher[T]) Mono[T] {
	return of(stream.ToNode(stream.MarkSingle(stream.PlanOf(publisher))))
}

func of[T any](node *single.Node[T]) Mono[T] { return Mono[T]{stream.MonoRefTo(node)} }

// missing is the Mono of an operator whose argument is nil.
func missing[T any](operator, argument string) Mono[T] {
	return of(single.Missing[T](operator, argument))
}

func (m Mono[T]) node[_ lazy]() *single.Node[T] { return stream.DerefMono(m.ref) }

// plan is m for the operators that it shares with Flux.
func (m Mono[T]) plan[_ lazy]() *stream.Plan[T] { return stream.FromNode(m.node()) }

// Subscribe implements [millrace.Publisher]. Stages that are not on a scheduler
// run within this call, or within a later Request.
func (m Mono[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	m.plan().Subscribe(ctx, subscriber)
}
