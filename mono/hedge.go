package mono

import (
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/resilience"
)

// Hedge runs the Mono again beside an attempt that is slow, when policy says, and
// ends as the first to have a value or to be empty. The work must be safe to do twice.
//
//	first    ----------x       delay 4
//	second       ------b|
//	result   ----------b|
//
// The losers are cancelled, and their late values discarded. A failure never starts
// an attempt: it ends the Mono once no other is running, joined with their errors.
func (m Mono[T]) Hedge[_ lazy](policy resilience.Hedge) Mono[T] {
	return of(single.Hedge[resilience.Race](m.node(), policy))
}
