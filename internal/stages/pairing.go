package stages

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// ZipWhen is the single.Pairing of that operator.
type ZipWhen[T, U, R any, P millrace.Publisher[U]] struct {
	Make    func(T) P
	Combine func(T, U) R
}

// Other implements single.Pairing.
func (z ZipWhen[T, U, R, P]) Other(v T) *single.Node[U] { return asMono(z.Make(v), Next[U]) }

// Pair implements single.Pairing.
func (z ZipWhen[T, U, R, P]) Pair(v T, other U, found bool) (result R, ok bool) {
	if found {
		result = z.Combine(v, other)
	}
	return result, found
}

// FilterWhen is the single.Pairing of that operator.
type FilterWhen[T any, P millrace.Publisher[bool]] func(T) P

// Other implements single.Pairing.
func (keep FilterWhen[T, P]) Other(v T) *single.Node[bool] { return asMono(keep(v), Next[bool]) }

// Pair implements single.Pairing.
func (FilterWhen[T, P]) Pair(v T, verdict, found bool) (T, bool) { return v, found && verdict }

// DelayUntil is the single.Pairing of that operator.
type DelayUntil[T, U any, P millrace.Publisher[U]] func(T) P

// Other implements single.Pairing.
func (trigger DelayUntil[T, U, P]) Other(v T) *single.Node[U] {
	return asMono(trigger(v), readToEnd[U])
}

// Pair implements single.Pairing.
func (DelayUntil[T, U, P]) Pair(v T, _ U, _ bool) (T, bool) { return v, true }

// asMono returns src if it is a Mono, and otherwise what reduce makes of it.
func asMono[T any, P millrace.Publisher[T]](src P, reduce func(*stream.Plan[T]) *stream.Plan[T]) *single.Node[T] {
	if stream.IsMono[P]() {
		return single.Of[T](src)
	}
	return stream.ToNode(reduce(stream.PlanOf[T](src)))
}

// readToEnd uses up the elements of src, and sends none.
func readToEnd[T any](src *stream.Plan[T]) *stream.Plan[T] {
	return Fold(meta.Stage{Name: "Wait"}, src, func(*stream.Relay[T]) func(T) bool { return func(T) bool { return true } })
}
