package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// ContextWrite gives the stages of src the context that fn makes from the one below.
func ContextWrite[T any](src millrace.Publisher[T], fn func(context.Context) context.Context) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("ContextWrite", "fn")
	}
	return stages.ContextWrite(stream.PlanOf(src), fn)
}
