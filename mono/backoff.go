package mono

import (
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/resilience"
)

// RetryBackoff is [Mono.Retry] that waits between attempts. The wait takes no goroutine. When
// the retries are used up, the error matches both the last one and resilience.ErrExhausted.
func (m Mono[T]) RetryBackoff[_ lazy](policy resilience.Backoff) Mono[T] {
	return of(single.Retry[resilience.Attempts]("RetryBackoff", m.node(), policy))
}
