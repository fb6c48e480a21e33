package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/stream"
)

// DoOnNext calls fn with each element before passing it on.
func DoOnNext[T any](src millrace.Publisher[T], fn func(T)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnNext", "fn")
	}
	return stream.Map("DoOnNext", stream.PlanOf(src), func(v T) T {
		fn(v)
		return v
	})
}
