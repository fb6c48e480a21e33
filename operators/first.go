package operators

import (
	"cmp"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
)

// FirstWithSignal goes on with the first source to send an element or to end, and
// cancels the others.
func FirstWithSignal[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	if len(sources) == 0 {
		return Empty[T]()
	}
	return firstOf("FirstWithSignal", sources, false)
}

// FirstWithValue goes on with the first source to send an element. If none does,
// it fails with their errors, or with ErrEmpty if there are none.
func FirstWithValue[T any](sources []millrace.Publisher[T]) millrace.Publisher[T] {
	return firstOf("FirstWithValue", sources, true)
}

var errNoContender = fmt.Errorf("%w: FirstWithValue: every source was empty", millrace.ErrEmpty)

func firstOf[T any](name string, sources []millrace.Publisher[T], needsValue bool) millrace.Publisher[T] {
	plans, nodes := plansOf(sources)
	stage := meta.Stage{Name: name, Others: nodes, Concurrency: len(plans), Buffer: max(len(plans), passOnLimit)}
	return loop.NewMachine(stage, func(m *loop.Machine[T]) func() {
		var inlets []*loop.Inlet[T]
		var winner *loop.Inlet[T]
		var errs []error
		out := 0 // how many have ended without a value
		judge := func(in *loop.Inlet[T]) {
			switch {
			case winner != nil:
			case in.Ready() || in.Done() && !needsValue:
				winner = in
				cancelLosers(inlets, winner)
			case in.Done():
				in.OnSignal, errs, out = nil, append(errs, in.Err()), out+1
			}
		}
		return func() {
			// One at a time, so that of the sources that answer at once the earliest wins.
			for winner == nil && len(inlets) < len(plans) && !m.Starting() && m.Live() {
				in := m.Open(plans[len(inlets)], 0)
				inlets = append(inlets, in)
				in.DelayError, in.OnSignal = true, func() { judge(in) }
				in.Request(1)
				judge(in)
			}
			if winner != nil {
				passOnToEnd(m, winner)
			} else if out == len(plans) {
				m.Close(cmp.Or(fault.Several(errs...), errNoContender))
			}
		}
	})
}

func cancelLosers[T any](inlets []*loop.Inlet[T], winner *loop.Inlet[T]) {
	for _, in := range inlets {
		if in != winner {
			in.Cancel()
		}
	}
}
