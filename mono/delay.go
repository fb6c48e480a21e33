package mono

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// DelayElement holds the value for delay. An empty or failed Mono is not delayed.
func (m Mono[T]) DelayElement[_ lazy](delay time.Duration) Mono[T] {
	return wrap(operators.DelayElement(m.plan(), delay))
}

// DelaySubscription subscribes to the upstream once delay has passed.
func (m Mono[T]) DelaySubscription[_ lazy](delay time.Duration) Mono[T] {
	return wrap(operators.DelaySubscription(m.plan(), delay))
}

// DelaySubscriptionUntil subscribes to the upstream when other sends an element or
// completes. An error of other fails the Mono.
func (m Mono[T]) DelaySubscriptionUntil[U any](other millrace.Publisher[U]) Mono[T] {
	return wrap(operators.DelaySubscriptionUntil(m.plan(), other))
}
