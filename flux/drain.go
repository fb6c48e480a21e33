package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// DrainOn shuts a pipeline down gracefully. When stop ends, it cancels the stages
// above it and completes, so those below finish what is in flight and flush
// their batches.
//
//	source  -a--b--c--d--e-
//	stop    ---------x
//	result  -a--b--c-|
//
// Put it directly after the source. What a stage above it has queued is discarded
// and, if the source cannot send that again, the stream fails with millrace.ErrLost.
// Subscribe with a context that outlives stop; streamctx.WithGrace
// makes one that cancels whatever is left at a deadline.
func (f Flux[T]) DrainOn[_ lazy](stop context.Context) Flux[T] {
	return From(operators.DrainOn(stop, f))
}
