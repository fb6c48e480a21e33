package engine

import "github.com/millrace-go/millrace"

// An Opener looks into the publishers that a callback returns, one at a time. It
// spares a Mono the allocation that passing it as an interface would cost.
type Opener[T any, P millrace.Publisher[T]] struct {
	cell   P
	sketch *Sketch[T] // within cell, if P is a Mono
}

type sketchHolder[T any] interface{ address() *Sketch[T] }

func (s *Sketch[T]) address() *Sketch[T] { return s }

// NewOpener returns an Opener for one subscription.
func NewOpener[T any, P millrace.Publisher[T]]() *Opener[T, P] {
	o := new(Opener[T, P])
	_, byPointer := any(o.cell).(sketchHolder[T])
	if holder, ok := any(&o.cell).(sketchHolder[T]); ok && !byPointer {
		o.sketch = holder.address()
	}
	return o
}

// Open returns the Sketch of publisher, which need not be Single.
func (o *Opener[T, P]) Open[_ lazy](publisher P) (s Sketch[T]) {
	if o.sketch == nil {
		return Sketch[T]{plan: PlanOf(publisher)}
	}
	o.cell = publisher
	s, *o.sketch = *o.sketch, s
	return s
}
