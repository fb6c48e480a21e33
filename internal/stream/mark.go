package stream

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
)

// Marked returns src with a mark, which may be nil.
//
//go:noinline
func Marked[T any](src *Plan[T], mark *meta.Mark) *Plan[T] {
	if mark == nil {
		return src
	}
	if node := NodeOf(src); node != nil {
		return FromNode(single.Marked(node, mark))
	}
	return Wire(mark.On(src), func(sc *scope.Scope, down Receiver[T]) Subscription {
		if below := down.Ender; mark.Label != "" {
			down.Ender = scope.EnderFunc(func(outcome error) { below.End(sc.Passing(mark, outcome)) })
		}
		return src.Attach(sc, down)
	}).WithFacts(src.facts)
}
