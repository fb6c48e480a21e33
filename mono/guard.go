package mono

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/resilience"
)

// Guard runs the Mono once a guard, such as a bulkhead or a breaker, admits it, or fails
// with the refusal. Put it after [Mono.SubscribeOn], so that only admitted calls
// reach the scheduler.
//
// Waiting for a permit takes no goroutine; after a wait, the Mono starts on a new one. The
// permit is held until the callbacks above have returned, even past a Timeout. It is given
// back before the stages below get the value.
func (m Mono[T]) Guard[_ lazy](guard resilience.Guard) Mono[T] {
	if err := fault.Check("Guard").NotNil("guard", guard).Err; err != nil {
		return Error[T](err)
	}
	return of(single.Guard(m.node(), guard))
}
