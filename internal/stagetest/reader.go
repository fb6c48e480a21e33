// Package stagetest stands in for the stage below one that is under test.
package stagetest

import (
	"errors"
	"sync"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// ErrPlanted is a failure that a test makes.
var ErrPlanted = errors.New("planted")

// A Reader is the stage below the one under test. Look at it only while the stream is at rest, or under Mu.
type Reader[T any] struct {
	stream.Subscription
	During func() // runs within each element

	Mu        sync.Mutex
	Elements  []T
	Discarded []any
	Ends      []error
}

// Attach subscribes a Reader to plan, and requests nothing.
func Attach[T any](t *testing.T, plan *stream.Plan[T]) *Reader[T] {
	r, root := &Reader[T]{During: func() {}}, new(scope.Root)
	root.Init(t.Context(), scope.Stoppable, scope.IdleFunc(nil))
	sc := root.Scope.WithDiscardHook(scope.DiscardFunc(func(v any, _ millrace.DiscardReason) bool {
		record(&r.Mu, &r.Discarded, v)
		return true
	}))
	r.Subscription = plan.Attach(sc, stream.To(func(v T) bool {
		record(&r.Mu, &r.Elements, v)
		r.During()
		return true
	}, scope.EnderFunc(func(outcome error) { record(&r.Mu, &r.Ends, outcome) })))
	return r
}

func record[T any](mu *sync.Mutex, list *[]T, v T) {
	mu.Lock()
	defer mu.Unlock()
	*list = append(*list, v)
}
