package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// Generate calls next once for each element that is requested, until it returns false or an
// error. After millrace.ErrSkip, next is called again. Each subscription's state starts as a
// copy of seed. For state that must be made afresh or cleaned up, add [Defer] or [Using].
func Generate[S, T any](seed S, next func(ctx context.Context, state *S) (element T, ok bool, err error)) Flux[T] {
	return From(operators.Generate(seed, next))
}
