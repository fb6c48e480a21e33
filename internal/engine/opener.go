package engine

import "github.com/millrace-go/millrace"

// An Opener looks into the publishers that a callback returns, one at a time. It
// spares a Mono the allocation that passing it as an interface would cost.
type Opener[T any, P millrace.Publisher[T]] struct {
	cell P
	mono interface{ sketch() Sketch[T] } // the cell, if P is a Mono
}

// NewOpener returns an Opener for one subscription.
func NewOpener[T any, P millrace.Publisher[T]]() *Opener[T, P] {
	o := new(Opener[T, P])
	o.mono, _ = any(&o.cell).(interface{ sketch() Sketch[T] })
	return o
}

// Open returns the Sketch of publisher, which need not be Single.
func (o *Opener[T, P]) Open(publisher P) Sketch[T] {
	if o.mono == nil {
		return SketchOf(PlanOf(publisher))
	}
	var none P
	o.cell = publisher
	s := o.mono.sketch()
	if o.cell = none; s.call == nil {
		s.plan = s.plan.orInvalid()
	}
	return s
}
