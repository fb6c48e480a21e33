package flux

import (
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/resilience"
)

// Hedge subscribes to the upstream again when policy finds its first element slow to come.
// It goes on with the first attempt to send an element or to complete, and cancels the
// others. The work must be safe to do twice.
//
//	first    ----------x       delay 4
//	second       ----a---b|
//	result   --------a---b|
//
// A failure never starts an attempt. If all that were started fail before an element, the
// stream fails with their errors joined. An error of the winner is passed on as it is.
// If a loser took elements that cannot come again, as from a channel, it fails with millrace.ErrLost.
//
// It requests one element of each attempt, and then of the winner no more than its demand.
func (f Flux[T]) Hedge[_ lazy](policy resilience.Hedge) Flux[T] {
	return From(operators.Hedge(f, policy))
}
