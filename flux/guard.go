package flux

import (
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/resilience"
)

// Guard subscribes to the upstream once a guard, such as a bulkhead or a breaker,
// consents, or fails with its refusal. A subscription is one call, however many
// elements it has: to guard each element, guard the inner Mono of [Flux.FlatMap].
//
// It waits on no goroutine, and then goes on from a new one. The permit is held
// until the upstream has ended and its callbacks have really returned, even past
// a Timeout. Demand passes through.
func (f Flux[T]) Guard[_ lazy](guard resilience.Guard) Flux[T] {
	return From(operators.Guard(f, guard))
}
