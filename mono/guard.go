package mono

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/resilience"
)

// Guard runs the Mono once a guard, such as a bulkhead or a breaker, consents, or fails
// with its refusal. Put it after [Mono.SubscribeOn], so that only admitted calls
// reach the scheduler.
//
// It waits on no goroutine, and then goes on from a new one. The permit is held
// until the callbacks above have really returned, even past a Timeout, and is
// back before the stages below get the value.
func (m Mono[T]) Guard[_ lazy](guard resilience.Guard) Mono[T] {
	if err := fault.Check("Guard").NotNil("guard", guard).Err; err != nil {
		return Error[T](err)
	}
	return of(single.Guard(m.node(), guard))
}
