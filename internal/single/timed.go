package single

import (
	"time"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Stopwatch makes a result of a value and the time at which its run began.
type Stopwatch[T, R any] interface {
	Since(v T, began time.Time) R
}

// Elapsed is the Stopwatch of that operator.
type Elapsed[T, R any] func(T, time.Duration) R

// Since implements Stopwatch.
func (fn Elapsed[T, R]) Since(v T, began time.Time) R { return fn(v, time.Since(began)) }

// Timed returns the Node of what stopwatch makes of the value of src.
func Timed[T, R any, F Stopwatch[T, R]](name string, src *Node[T], stopwatch F) *Node[R] {
	t := new(timed[T, R, F])
	t.name, t.src, t.fn.stopwatch = name, src, stopwatch
	return t.node.Init(t, src.Facts().Below(meta.ThroughRelays))
}

type timed[T, R any, F Stopwatch[T, R]] struct {
	transform[T, R, since[T, R, F]]
}

func (t *timed[T, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	return t.begin(sc, k, since[T, R, F]{t.fn.stopwatch, time.Now()})
}

type since[T, R any, F Stopwatch[T, R]] struct {
	stopwatch F
	began     time.Time
}

func (s since[T, R, F]) Apply(_ *scope.Scope, v T) (R, error) {
	return s.stopwatch.Since(v, s.began), nil
}
