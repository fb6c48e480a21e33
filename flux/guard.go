package flux

import (
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/resilience"
)

// Guard subscribes to the upstream once a guard, such as a bulkhead or a breaker, admits it,
// or fails with the refusal. The whole subscription counts as one call. To guard the work for
// each element, guard the inner Mono of [Flux.FlatMap].
//
// Waiting for a permit takes no goroutine; after a wait, the stream starts on a new one. The
// permit is held until the upstream has ended and its callbacks have returned, even past a Timeout.
func (f Flux[T]) Guard[_ lazy](guard resilience.Guard) Flux[T] {
	return From(operators.Guard(f, guard))
}
