package rule

import (
	"reflect"

	"github.com/millrace-go/millrace"
)

// OnDiscard is the meta.DiscardHook of DoOnDiscard. It takes the elements of type D.
type OnDiscard[D any] func(D)

// Offer implements meta.DiscardHook.
func (fn OnDiscard[D]) Offer(element any, _ millrace.DiscardReason) bool {
	return eachOfType(element, fn)
}

// OnDiscardReason is [OnDiscard] for DoOnDiscardReason.
type OnDiscardReason[D any] func(D, millrace.DiscardReason)

// Offer implements meta.DiscardHook.
func (fn OnDiscardReason[D]) Offer(element any, reason millrace.DiscardReason) bool {
	return eachOfType(element, func(match D) { fn(match, reason) })
}

// eachOfType calls fn with element if it is a D, or with each D in it if it is a
// batch. The batch's type is known neither here nor to the user's hook, when D is
// an interface or batches are nested, so it takes reflection.
func eachOfType[D any](element any, fn func(D)) (found bool) {
	if match, ok := element.(D); ok {
		fn(match)
		return true
	}
	if element != nil && isBatchOf(reflect.TypeOf(element), reflect.TypeFor[D]()) {
		batch := reflect.ValueOf(element)
		for i := range batch.Len() {
			found = eachOfType(batch.Index(i).Interface(), fn) || found
		}
	}
	return found
}

// isBatchOf descends only into unnamed slices, so a recursive type cannot trap it.
func isBatchOf(batch, wanted reflect.Type) bool {
	if batch.Kind() != reflect.Slice {
		return false
	}
	element := batch.Elem()
	return element.AssignableTo(wanted) || element.Kind() == reflect.Interface || element.Name() == "" && isBatchOf(element, wanted)
}
