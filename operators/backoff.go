package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/resilience"
)

// RetryBackoff subscribes to src again when it fails, if and when policy says.
func RetryBackoff[T any](src millrace.Publisher[T], policy resilience.Backoff) millrace.Publisher[T] {
	return stages.Retry[resilience.Attempts]("RetryBackoff", stream.PlanOf(src), policy)
}
