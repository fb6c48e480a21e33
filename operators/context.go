package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// ContextWrite gives the stages of src the context that fn makes from the one below.
func ContextWrite[T any](src millrace.Publisher[T], fn func(context.Context) context.Context) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("ContextWrite", "fn")
	}
	plan := engine.PlanOf(src)
	return engine.Lazy(engine.Stage{Name: "ContextWrite", Upstream: plan}, func(scope *engine.Scope) (*engine.Plan[T], error) {
		ctx := fn(scope)
		if ctx == nil {
			return nil, fault.Check("ContextWrite").Given("the result of fn", false).Err
		}
		return engine.WithContext(ctx, plan), nil
	})
}
