package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
)

// DoOnNext calls fn with the value before passing it on.
func (m Mono[T]) DoOnNext[_ lazy](fn func(T)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnNext", "fn")
	}
	return of(single.Transform[T, T]("DoOnNext", m.node(), rule.Peek[T](fn)))
}

// DoOnDiscard calls fn with each element of type D, alone or in a slice, that a
// stage above it took in and did not deliver.
func (m Mono[T]) DoOnDiscard[D any](fn func(D)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnDiscard", "fn")
	}
	return of(single.WithDiscardHook("DoOnDiscard", m.node(), rule.OnDiscard[D](fn)))
}

// DoOnDiscardReason is [Mono.DoOnDiscard] that also tells fn why the element was discarded.
func (m Mono[T]) DoOnDiscardReason[D any](fn func(D, millrace.DiscardReason)) Mono[T] {
	if fn == nil {
		return missing[T]("DoOnDiscardReason", "fn")
	}
	return of(single.WithDiscardHook("DoOnDiscardReason", m.node(), rule.OnDiscardReason[D](fn)))
}
