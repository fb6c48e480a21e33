package operators

import (
	"cmp"
	"strconv"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// SignalKind tells which of the three signals a [Signal] is.
type SignalKind string

// The kinds of [Signal].
const (
	SignalNext     SignalKind = "next"
	SignalError    SignalKind = "error"
	SignalComplete SignalKind = "complete"
)

// A Signal is an element, an error or completion, as a value.
type Signal[T any] struct {
	Kind  SignalKind
	Value T     // for SignalNext
	Err   error // for SignalError
}

func signalOfElement[T any](v T) Signal[T] { return Signal[T]{Kind: SignalNext, Value: v} }

func signalOfEnd[T any](err error) Signal[T] {
	if err != nil {
		return Signal[T]{Kind: SignalError, Err: err}
	}
	return Signal[T]{Kind: SignalComplete}
}

// Materialize sends each signal of src as an element, and then completes.
func Materialize[T any, S Signal[T]](src millrace.Publisher[T]) millrace.Publisher[S] {
	plan := stream.PlanOf(src)
	elements := stream.Map("Materialize", plan, func(v T) S { return S(signalOfElement(v)) })
	choose := func(progress stages.Progress) (*stream.Plan[S], error) {
		switch progress.Index {
		case 0:
			return elements, nil
		case 1:
			return stream.Just(S(signalOfEnd[T](progress.Err))), nil
		}
		return nil, progress.Err
	}
	return stages.StatelessSequence(meta.Stage{Name: "Materialize", Upstream: plan}, choose)
}

// Dematerialize sends the signals that the elements of src stand for.
func Dematerialize[T any](src millrace.Publisher[Signal[T]]) millrace.Publisher[T] {
	return transparent(meta.Stage{Name: "Dematerialize", MayEnd: true}, src, func(r *stream.Relay[T]) func(Signal[T]) bool {
		return func(signal Signal[T]) bool {
			switch signal.Kind {
			case SignalNext:
				return r.Emit(signal.Value)
			case SignalComplete:
				r.Stop(nil)
			case SignalError:
				r.Stop(cmp.Or(signal.Err, fault.Check("Dematerialize").Given("the Err of an error signal", false).Err))
			default:
				r.Stop(fault.Check("Dematerialize").That(false, "Kind", strconv.Quote(string(signal.Kind)), "next, error or complete").Err)
			}
			return true
		}
	})
}
