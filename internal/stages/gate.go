package stages

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// ZipWhen is the single.Gate of that operator.
type ZipWhen[T, U, R any, P millrace.Publisher[U]] struct {
	Make    func(T) P
	Combine func(T, U) R
}

// Other implements single.Gate.
func (z ZipWhen[T, U, R, P]) Other(v T) *single.Node[U] { return firstOf[U](z.Make(v)) }

// Pair implements single.Gate.
func (z ZipWhen[T, U, R, P]) Pair(v T, other U, found bool) (result R, ok bool) {
	if found {
		result = z.Combine(v, other)
	}
	return result, found
}

// FilterWhen is the single.Gate of that operator.
type FilterWhen[T any, P millrace.Publisher[bool]] func(T) P

// Other implements single.Gate.
func (keep FilterWhen[T, P]) Other(v T) *single.Node[bool] { return firstOf[bool](keep(v)) }

// Pair implements single.Gate.
func (FilterWhen[T, P]) Pair(v T, verdict, found bool) (T, bool) { return v, found && verdict }

// DelayUntil is the single.Gate of that operator.
type DelayUntil[T, U any, P millrace.Publisher[U]] func(T) P

// Other implements single.Gate. It uses up the elements of a Flux, and has none of them.
func (trigger DelayUntil[T, U, P]) Other(v T) *single.Node[U] {
	src := trigger(v)
	if stream.IsMono[P]() {
		return single.Of[U](src)
	}
	return stream.ToNode(Fold(meta.Stage{Name: "Wait"}, stream.PlanOf[U](src), func(*stream.Relay[U]) func(U) bool {
		return func(U) bool { return true }
	}))
}

// Pair implements single.Gate.
func (DelayUntil[T, U, P]) Pair(v T, _ U, _ bool) (T, bool) { return v, true }

func firstOf[T any, P millrace.Publisher[T]](src P) *single.Node[T] {
	if stream.IsMono[P]() {
		return single.Of[T](src)
	}
	return stream.ToNode(Next(stream.PlanOf[T](src)))
}
