package pool

import (
	"errors"
	"fmt"

	"github.com/millrace-go/millrace/internal/fault"
)

var errSkipped = errors.New("its decorator did not run the task")

// DecoratedBy returns t with decorate, if there is one, as a further decorator.
func (t *Target) DecoratedBy(decorate func(task func()) func()) *Target {
	if decorate == nil {
		return t
	}
	changed := *t
	changed.Decorate = decorate
	if t.Decorate != nil {
		changed.Decorate = func(task func()) func() { return t.Decorate(decorate(task)) }
	}
	return &changed
}

// Decorated returns task wrapped in t's decorator, if there is one. A decorator
// that panics or skips the task rejects it, so that its stream does not hang.
func (t *Target) Decorated(task *Task) *Task {
	if t.Decorate == nil {
		return task
	}
	d := &decorated{Job: task.Job, scheduler: t.Name}
	fault.Guard(func() {
		d.run = t.Decorate(func() {
			d.started = true
			d.Job.Run()
		})
	}, func(err error) {
		d.run = func() { d.failure = err }
	})
	return &Task{Job: d}
}

type decorated struct {
	Job
	scheduler string
	run       func()
	started   bool
	failure   error
}

func (d *decorated) Run() {
	defer func() {
		if d.started {
			return
		}
		if recovered := recover(); recovered != nil {
			d.failure = fault.Panic(recovered)
		} else if d.failure == nil {
			d.failure = errSkipped
		}
		d.Reject(fmt.Errorf("%w: scheduler %q: %w", ErrRejected, d.scheduler, d.failure))
	}()
	d.run()
}
