package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// FilterWhen sends each element for which the stream that keep makes starts with true.
func FilterWhen[T any, P millrace.Publisher[bool]](src millrace.Publisher[T], keep func(T) P) millrace.Publisher[T] {
	if keep == nil {
		return missing[T]("FilterWhen", "keep")
	}
	return eachHeld[T, bool, T](single.FilterWhen, src, stages.FilterWhen[T, P](keep))
}

// DelayUntil sends each element when the stream that trigger makes of it has completed.
func DelayUntil[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], trigger func(T) P) millrace.Publisher[T] {
	if trigger == nil {
		return missing[T]("DelayUntil", "trigger")
	}
	return eachHeld[T, U, T](single.DelayUntil, src, stages.DelayUntil[T, U, P](trigger))
}

// ZipWhen sends fn of each element and the first element of the stream that other makes of it.
func ZipWhen[T, U, R any, P millrace.Publisher[U]](src millrace.Publisher[T], other func(T) P, fn func(T, U) R) millrace.Publisher[R] {
	if err := fault.Check("ZipWhen").Given("other", other != nil).Given("fn", fn != nil).Err; err != nil {
		return Error[R](err)
	}
	return eachHeld[T, U, R](single.ZipWhen, src, stages.ZipWhen[T, U, R, P]{Make: other, Combine: fn})
}

// eachHeld passes each element through pairing, one after another.
func eachHeld[T, U, R any, F single.Pairing[T, U, R]](kind *single.HoldKind, src millrace.Publisher[T], pairing F) millrace.Publisher[R] {
	plan := stream.PlanOf(src)
	held := stages.ConcatMapMono(kind.Name(), plan, func(v T) *single.Node[R] { return single.Holding[T, U, R](kind, v, pairing) })
	if plan.Is(meta.Single) {
		return stream.MarkSingle(held)
	}
	return held
}
