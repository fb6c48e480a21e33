package rule

import (
	"reflect"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
)

// DiscardHook returns the hook that calls fn with the discarded elements of type D.
func DiscardHook[D any](fn func(D, millrace.DiscardReason)) scope.DiscardHook {
	return func(element any, reason millrace.DiscardReason) (taken bool) {
		eachOfType(element, func(match D) {
			taken = true
			fn(match, reason)
		})
		return taken
	}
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
