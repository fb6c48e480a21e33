package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
)

// ContextWrite gives the stages above it the context that fn makes, once for each
// subscription. If that context ends by itself, the Mono fails with its cause.
func (m Mono[T]) ContextWrite[_ lazy](fn func(context.Context) context.Context) Mono[T] {
	if fn == nil {
		return missing[T]("ContextWrite", "fn")
	}
	return of(single.Lazy("ContextWrite", m.node(), stages.ContextWriter[T](fn)))
}
