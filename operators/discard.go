package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// DoOnDiscard calls fn with each element of type D that a stage of src took in
// and could not deliver, also if that element is part of a batch.
func DoOnDiscard[T, D any](src millrace.Publisher[T], fn func(D)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnDiscard", "fn")
	}
	return withDiscardHook("DoOnDiscard", src, rule.OnDiscard[D](fn))
}

// DoOnDiscardReason is [DoOnDiscard] that also tells fn why.
func DoOnDiscardReason[T, D any](src millrace.Publisher[T], fn func(D, millrace.DiscardReason)) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("DoOnDiscardReason", "fn")
	}
	return withDiscardHook("DoOnDiscardReason", src, rule.OnDiscardReason[D](fn))
}

func withDiscardHook[T any](name string, src millrace.Publisher[T], hook meta.DiscardHook) millrace.Publisher[T] {
	return stream.NewRelay(meta.Stage{Name: name, Hook: hook}, stream.PlanOf(src), func(r *stream.Relay[T]) func(T) bool {
		r.Above = r.Scope().WithDiscardHook(hook)
		return r.Emit
	})
}
