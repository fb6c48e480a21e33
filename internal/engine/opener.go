package engine

import (
	"reflect"

	"github.com/millrace-go/millrace"
)

// An Opener looks into the Monos that a callback returns, one at a time. It
// spares them the allocation that passing them as an interface would cost.
type Opener[T any, P millrace.Publisher[T]] struct {
	cell   P
	sketch *Sketch[T] // within cell
}

func (s *Sketch[T]) address() *Sketch[T] { return s }

// NewOpener returns an Opener for one subscription, or nil if P is no Mono.
func NewOpener[T any, P millrace.Publisher[T]]() *Opener[T, P] {
	o := new(Opener[T, P])
	holder, ok := any(&o.cell).(interface{ address() *Sketch[T] })
	if !ok || !isOurs(reflect.TypeFor[P]()) {
		return nil
	}
	o.sketch = holder.address()
	return o
}

// Open returns the Sketch of mono.
func (o *Opener[T, P]) Open[_ lazy](mono P) (s Sketch[T]) {
	o.cell = mono
	s, *o.sketch = *o.sketch, s
	return s
}
