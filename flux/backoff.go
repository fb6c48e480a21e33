package flux

import (
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/resilience"
)

// RetryBackoff is [Flux.Retry] that waits between attempts. The wait takes no goroutine.
//
//	source   -a-#
//	result   -a----a------a-#
//
// When the retries are used up, the error matches both the last one and
// resilience.ErrExhausted. Demand carries over from one attempt to the next. With
// resilience.UntilFirstElement, it retries only while it has sent nothing.
func (f Flux[T]) RetryBackoff[_ lazy](policy resilience.Backoff) Flux[T] {
	return From(operators.RetryBackoff(f, policy))
}
