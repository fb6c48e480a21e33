package single

import (
	"time"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Timer makes a result of a value and the time at which its run began.
type Timer[T, R any] interface {
	Since(v T, began time.Time) R
}

// Elapsed is the Timer of that operator.
type Elapsed[T, R any] func(T, time.Duration) R

// Since implements Timer.
func (fn Elapsed[T, R]) Since(v T, began time.Time) R { return fn(v, time.Since(began)) }

// Timed returns the Node of what timer makes of the value of src.
func Timed[T, R any, F Timer[T, R]](name string, src *Node[T], timer F) *Node[R] {
	t := new(timed[T, R, F])
	t.name, t.src, t.fn.timer = name, src, timer
	return t.node.Init(t, src.Facts().Below(meta.ThroughRelays))
}

type timed[T, R any, F Timer[T, R]] struct {
	transform[T, R, since[T, R, F]]
}

func (t *timed[T, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	return t.begin(sc, k, since[T, R, F]{t.fn.timer, time.Now()})
}

type since[T, R any, F Timer[T, R]] struct {
	timer F
	began time.Time
}

func (s since[T, R, F]) Apply(_ *scope.Scope, v T) (R, error) { return s.timer.Since(v, s.began), nil }
