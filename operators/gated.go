package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// FilterWhen sends each element for which the stream that keep makes starts with true.
func FilterWhen[T any, P millrace.Publisher[bool]](src millrace.Publisher[T], keep func(T) P) millrace.Publisher[T] {
	if keep == nil {
		return missing[T]("FilterWhen", "keep")
	}
	return eachHeld("FilterWhen", src, func(v T) single.Ref[T] {
		return single.RefTo(single.Holding[T, bool, T]("Hold", v, asMono(keep(v), Next[bool]), rule.IfTrue[T]{}))
	})
}

// DelayUntil sends each element when the stream that trigger makes of it has completed.
func DelayUntil[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], trigger func(T) P) millrace.Publisher[T] {
	if trigger == nil {
		return missing[T]("DelayUntil", "trigger")
	}
	return eachHeld("DelayUntil", src, func(v T) single.Ref[T] {
		return single.RefTo(single.Holding[T, U, T]("Hold", v, asMono(trigger(v), readToEnd[U]), rule.Regardless[T, U]{}))
	})
}

// ZipWhen sends fn of each element and the first element of the stream that other makes of it.
func ZipWhen[T, U, R any, P millrace.Publisher[U]](src millrace.Publisher[T], other func(T) P, fn func(T, U) R) millrace.Publisher[R] {
	if err := fault.Check("ZipWhen").Given("other", other != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[R](err)
	}
	return eachHeld("ZipWhen", src, func(v T) single.Ref[R] {
		return single.RefTo(single.Holding[T, U, R]("ZipWhen", v, asMono(other(v), Next[U]), rule.Combine[T, U, R](fn)))
	})
}

// eachHeld runs the Mono of each element, one after another.
func eachHeld[T, R any](name string, src millrace.Publisher[T], hold func(T) single.Ref[R]) millrace.Publisher[R] {
	plan := stream.PlanOf(src)
	if plan.Is(meta.Single) {
		return stream.FromNode(single.Bind(name, stream.ToNode(plan), hold))
	}
	return stages.ConcatMapMono(name, plan, func(v T) *single.Node[R] { return single.Deref(hold(v)) })
}

// asMono returns src if it is a Mono, and otherwise what reduce makes of it.
func asMono[T any, P millrace.Publisher[T]](src P, reduce func(millrace.Publisher[T]) millrace.Publisher[T]) *single.Node[T] {
	if stream.IsMono[P]() {
		return single.Of[T](src)
	}
	return stream.ToNode(stream.PlanOf(reduce(src)))
}

// readToEnd uses up the elements of src, and sends none.
func readToEnd[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return fold(meta.Stage{Name: "Wait"}, src, func(*stream.Relay[T]) func(T) bool { return func(T) bool { return true } })
}
