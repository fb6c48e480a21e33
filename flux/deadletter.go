package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// DeadLetter wraps the function of [Flux.TryMap], [Flux.MapAsync] or their kin,
// so that one bad element does not end the stream. When fn fails, handle gets
// the element and the error. If it returns nil the element is skipped, and
// discarded as by a filter; otherwise its error fails the stream.
//
// Handle runs where fn does, so under MapAsync its calls overlap. It sees neither
// a panic nor a call that failed after its ctx had ended: those are no fault of
// the element. It does see a guard's refusal, such as resilience.ErrOpen: return that to
// stop the stream. To skip with no handler, return millrace.ErrSkip from fn.
func DeadLetter[T, R any](fn func(context.Context, T) (R, error), handle func(ctx context.Context, element T, err error) error) func(context.Context, T) (R, error) {
	return operators.DeadLetter(fn, handle)
}
