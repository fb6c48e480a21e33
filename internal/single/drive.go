package single

import (
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Step is the next piece of work in a run. Both methods return the step after it,
// or nil if the run has ended or is waiting.
type Step interface {
	Run(w Worker) Step
	// Fail is called if Run panicked or called runtime.Goexit. It is called in place of Run
	// for a step that waited for something, and was rejected or interrupted.
	Fail(err error) Step
}

// A Worker says which scheduler's task a step runs in. It is zero elsewhere, and
// wherever the task has more to do after the step.
type Worker struct{ On *pool.Target }

// Drive runs steps until there is none.
func Drive(step Step, w Worker) {
	for step != nil {
		step, _ = run(step, w, nil)
	}
}

// DriveUntil is Drive that returns the first step that stop accepts, without running it.
func DriveUntil(step Step, stop func(Step) bool) Step {
	for stopped := false; step != nil && !stopped; {
		step, stopped = run(step, Worker{}, stop)
	}
	return step
}

// run returns after a panic, so that the stack unwinds before the chain goes on. After a
// Goexit nothing but deferred calls run, so it drives the rest from there.
func run(step Step, w Worker, stop func(Step) bool) (next Step, stopped bool) {
	defer func() {
		if step == nil || stopped {
			return
		}
		recovered := recover()
		next = &failing{step, fault.Panic(recovered)}
		if recovered == nil {
			Drive(next, Worker{})
		}
	}()
	for step != nil {
		if stop != nil && stop(step) {
			return step, true
		}
		step = step.Run(w)
	}
	return nil, false
}

// failing calls Fail as a step, for that may run a hook.
type failing struct {
	step Step
	err  error
}

func (f *failing) Run(Worker) Step { return f.step.Fail(f.err) }

// Fail is reached if a discard hook calls Goexit. The step has given up its value by then.
func (f *failing) Fail(error) Step { return f.step.Fail(f.err) }

// Dispatch runs step if it only hands work to a scheduler, and returns what is left to do.
func Dispatch(step Step) Step {
	if _, ok := step.(*hop); !ok {
		return step
	}
	return DriveUntil(step, func(next Step) bool {
		switch next.(type) {
		case *hop, *queuedHop:
			return false
		}
		return true
	})
}
