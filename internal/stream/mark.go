package stream

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Marked returns src with a mark, which may be nil.
//
//go:noinline
func Marked[T any](src *Plan[T], mark *meta.Mark) *Plan[T] {
	if mark == nil {
		return src
	}
	return Wire(mark.On(src), func(sc *scope.Scope, down Receiver[T]) Subscription {
		return src.Attach(sc, To(down.Next, passing(sc, mark, down.Ender)))
	}).WithFacts(src.facts)
}

// passing returns down behind mark, whose label is added to the path of a failure.
func passing(sc *scope.Scope, mark *meta.Mark, down scope.Ender) scope.Ender {
	if mark.Label == "" {
		return down
	}
	return scope.EnderFunc(func(outcome error) { down.End(sc.Passing(mark, outcome)) })
}
