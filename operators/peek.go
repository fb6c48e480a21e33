package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// DoOnNext calls fn with each element before passing it on.
func DoOnNext[T any](src millrace.Publisher[T], fn func(T)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnNext", "fn")
	}
	return engine.Map("DoOnNext", engine.PlanOf(src), func(v T) T {
		fn(v)
		return v
	})
}

// DoOnDiscard calls fn with each element of type D that a stage of src took in
// and could not deliver, also if that element is part of a []D.
func DoOnDiscard[T, D any](src millrace.Publisher[T], fn func(D)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnDiscard", "fn")
	}
	hook := func(element any) {
		switch element := element.(type) {
		case D:
			fn(element)
		case []D:
			for _, each := range element {
				fn(each)
			}
		}
	}
	stage := engine.Stage{Name: "DoOnDiscard", Traits: engine.Accounted}
	return engine.NewRelay(stage, engine.PlanOf(src), func(r *engine.Relay[T]) func(T) bool {
		r.Above = r.Scope().WithDiscardHook(hook)
		return r.Emit
	})
}
