package flux

import (
	"context"

	"github.com/millrace-go/millrace/operators"
)

// ContextWrite gives the stages above it the context that fn makes, once for each
// subscription. If that context ends by itself, the stream fails with its cause.
func (f Flux[T]) ContextWrite[_ lazy](fn func(context.Context) context.Context) Flux[T] {
	return From(operators.ContextWrite(f, fn))
}
