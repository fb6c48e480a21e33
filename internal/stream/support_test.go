package stream_test

import (
	"errors"
	"sync"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

var errPlanted = errors.New("planted")

// A reader is the stage below the one under test. Look at it only while the stream is at rest.
type reader[T any] struct {
	stream.Subscription
	during func() // runs within each element

	mu        sync.Mutex
	elements  []T
	discarded []any
	ends      []error
}

func attach[T any](t *testing.T, plan *stream.Plan[T]) *reader[T] {
	r, root := &reader[T]{during: func() {}}, new(scope.Root)
	root.Init(t.Context(), scope.Stoppable, scope.IdleFunc(nil))
	sc := root.Scope.WithDiscardHook(func(v any, _ millrace.DiscardReason) { record(&r.mu, &r.discarded, v) })
	r.Subscription = plan.Attach(sc, stream.To(func(v T) bool {
		record(&r.mu, &r.elements, v)
		r.during()
		return true
	}, scope.EnderFunc(func(outcome error) { record(&r.mu, &r.ends, outcome) })))
	return r
}

func record[T any](mu *sync.Mutex, list *[]T, v T) {
	mu.Lock()
	defer mu.Unlock()
	*list = append(*list, v)
}
