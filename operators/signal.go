package operators

import (
	"cmp"
	"strconv"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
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
	plan := engine.PlanOf(src)
	elements := engine.Map("Materialize", plan, func(v T) S { return S(signalOfElement(v)) })
	choose := func(turn engine.Turn) (*engine.Plan[S], error) {
		switch turn.Index {
		case 0:
			return elements, nil
		case 1:
			return engine.Just(S(signalOfEnd[T](turn.Err))), nil
		}
		return nil, turn.Err
	}
	return engine.Turns(engine.Stage{Name: "Materialize", Upstream: plan}, choose)
}

// Dematerialize sends the signals that the elements of src stand for.
func Dematerialize[T any](src millrace.Publisher[Signal[T]]) millrace.Publisher[T] {
	return transparent(engine.Stage{Name: "Dematerialize"}, src, func(r *engine.Relay[T]) func(Signal[T]) bool {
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
