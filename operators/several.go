package operators

import (
	"math"

	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// withPrefetch completes the description of a stage that runs all its streams at
// once, and holds up to prefetch elements of each.
func withPrefetch(stage engine.Stage, prefetch int) engine.Stage {
	if stage.Concurrency = len(stage.Others); stage.Upstream != nil {
		stage.Concurrency++
	}
	stage.Buffer = int(min(engine.Times(int64(stage.Concurrency), int64(prefetch)), math.MaxInt))
	return stage
}

// delayedErrors gathers the errors that inlets hold back.
type delayedErrors []error

// watch keeps the error of in, if delay is set, and calls then at each signal.
// The errors go to the hook if the Core closes before they are taken.
func (d *delayedErrors) watch[T any](c *engine.Core, in *engine.Inlet[T], delay bool, then func()) {
	if !delay {
		in.OnSignal = then
		return
	}
	c.OnClose = func(error) { c.Scope().Report(d.take()) }
	in.DelayError = true
	in.OnSignal = func() {
		if err := in.Err(); err != nil && in.DelayError {
			*d = append(*d, err)
			in.DelayError = false // it is no longer the inlet's to report
		}
		if then != nil {
			then()
		}
	}
}

func (d *delayedErrors) take() error {
	defer func() { *d = nil }()
	return fault.Several(*d...)
}
