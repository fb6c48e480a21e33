package operators

import (
	"reflect"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// DoOnDiscard calls fn with each element of type D that a stage of src took in
// and could not deliver, also if that element is part of a batch.
func DoOnDiscard[T, D any](src millrace.Publisher[T], fn func(D)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnDiscard", "fn")
	}
	hook := func(element any) { eachOfType(element, fn) }
	stage := engine.Stage{Name: "DoOnDiscard", Traits: engine.Accounted}
	return engine.NewRelay(stage, engine.PlanOf(src), func(r *engine.Relay[T]) func(T) bool {
		r.Above = r.Scope().WithDiscardHook(hook)
		return r.Emit
	})
}

// eachOfType calls fn with element if it is a D, or with each D in it if it is a
// batch. The batch's type is known neither here nor to the user's hook, when D is
// an interface or batches are nested, so it takes reflection.
func eachOfType[D any](element any, fn func(D)) {
	if match, ok := element.(D); ok {
		fn(match)
	} else if element != nil && isBatchOf(reflect.TypeOf(element), reflect.TypeFor[D]()) {
		for _, each := range reflect.ValueOf(element).Seq2() {
			eachOfType(each.Interface(), fn)
		}
	}
}

// isBatchOf descends only into unnamed slices, so a recursive type cannot trap it.
func isBatchOf(batch, wanted reflect.Type) bool {
	if batch.Kind() != reflect.Slice {
		return false
	}
	element := batch.Elem()
	return element.AssignableTo(wanted) || element.Kind() == reflect.Interface || element.Name() == "" && isBatchOf(element, wanted)
}
