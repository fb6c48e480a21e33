package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// DrainOn cancels src, and completes, when stop ends.
func DrainOn[T any](stop context.Context, src millrace.Publisher[T]) millrace.Publisher[T] {
	if stop == nil {
		return missing[T]("DrainOn", "stop")
	}
	return stages.Drain(stop, stream.PlanOf(src))
}
