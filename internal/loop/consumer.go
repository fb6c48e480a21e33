package loop

import (
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// OpenOuter is Open for a stage that subscribes to a stream for each element of src, up to
// slots at a time. It requests nothing. The Consumer may be nil.
func (lp *Loop) OpenOuter[T any](src *stream.Plan[T], slots int) (in *Inlet[T], consumer *stream.Consumer) {
	in = lp.openIn(NewInlet[T](lp), func(parent *scope.Scope) (child *scope.Scope) {
		child, consumer = stream.Flattening(parent, src, slots)
		return child
	}, src, 0)
	return in, consumer
}
