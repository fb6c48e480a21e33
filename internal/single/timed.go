package single

import (
	"time"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Timed returns the Node of fn of the value of src and the time at which its run began.
func Timed[T, R any](name string, src *Node[T], fn func(v T, began time.Time) R) *Node[R] {
	t := new(timed[T, R])
	t.name, t.src, t.fn.fn = name, src, fn
	return t.node.Init(t, src.Facts().Below(meta.ThroughRelays))
}

type timed[T, R any] struct{ transform[T, R, since[T, R]] }

func (t *timed[T, R]) Begin(sc *scope.Scope, k Cont[R]) Step {
	return t.begin(sc, k, since[T, R]{t.fn.fn, time.Now()})
}

type since[T, R any] struct {
	fn    func(T, time.Time) R
	began time.Time
}

func (s since[T, R]) Apply(_ *scope.Scope, v T) (R, error) { return s.fn(v, s.began), nil }
