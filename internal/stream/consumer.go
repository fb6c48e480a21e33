package stream

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Consumer is the note of the nearest stage below that takes groups or windows. It lets
// their source tell a stall that is certain from one that may pass.
type Consumer struct {
	Slots    int          // how many it reads at once; 0 if it is no such stage
	Scope    *scope.Scope // ends when that stage does
	Collects bool         // it keeps them all until its upstream ends, and reads none
}

// Collecting returns the Scope for src in a stage that collects its elements.
func Collecting(sc *scope.Scope, src meta.Node) *scope.Scope {
	if !src.Facts().Is(meta.Streams) {
		return sc
	}
	return sc.WithNote(scope.Plain, &Consumer{Collects: true})
}

// Flattening returns the stoppable Scope for src in a stage that subscribes to a stream
// for each element. The Consumer is nil if src can have no groups.
func Flattening(sc *scope.Scope, src meta.Node, slots int) (*scope.Scope, *Consumer) {
	if src.Facts().Traits&(meta.Streams|meta.Volatile) == 0 {
		return sc.Child(scope.Stoppable), nil
	}
	consumer := &Consumer{Slots: slots}
	consumer.Scope = sc.WithNote(scope.Stoppable, consumer)
	return consumer.Scope, consumer
}

// A TiedSlot is the note of an inner stream that keeps its slot until its group ends.
type TiedSlot struct{ Of *Consumer }

// InnerScope returns the Scope for an inner stream of c, which may be nil.
func (c *Consumer) InnerScope(sc *scope.Scope, inner meta.Facts) *scope.Scope {
	if c == nil || !inner.Is(meta.Tied) {
		return sc
	}
	return sc.WithNote(scope.Plain, &TiedSlot{c})
}
