package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Timeout fails with ErrTimeout when src leaves demand unmet for limit.
func Timeout[T any](src millrace.Publisher[T], limit time.Duration) millrace.Publisher[T] {
	if err := fault.Check("Timeout").Positive("limit", limit).Err; err != nil {
		return Error[T](err)
	}
	return stages.Timeout(stream.PlanOf(src), limit)
}
