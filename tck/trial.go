package tck

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"testing/synctest"
	"time"
)

var errPlanned = errors.New("tck: planned failure")

// A trial is one run of one check. Its methods belong to the check's goroutine.
type trial struct {
	config
	ctx      context.Context
	cleanups []func()
	breaches []func() error
}

func runTrial(cfg config, run func(*trial)) verdict {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	t := &trial{config: cfg, ctx: ctx}
	v := catch(func() { run(t) })
	for _, cleanup := range t.cleanups {
		if late := catch(cleanup); v.outcome == passed {
			v = late
		}
	}
	// A broken rule comes first: it is the likely cause of an unmet expectation.
	for _, breach := range t.breaches {
		if err := breach(); err != nil {
			return verdict{failed, err.Error()}
		}
	}
	return v
}

// catch returns the verdict with which [trial.stop] left f.
func catch(f func()) (v verdict) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case verdict:
			v = r
		default:
			v = verdict{failed, fmt.Sprintf("panic: %v\n%s", r, debug.Stack())}
		}
	}()
	f()
	return verdict{}
}

func (*trial) stop(o outcome, format string, args ...any) {
	panic(verdict{o, fmt.Sprintf(format, args...)})
}

func (t *trial) skipIf(condition bool, reason string) {
	if condition {
		t.stop(skipped, "%s", reason)
	}
}

func (t *trial) expect(condition bool, format string, args ...any) {
	if !condition {
		t.stop(unmet, format, args...)
	}
}

// call runs calls into the implementation, all at the same time, and fails the
// check if one panics or does not return.
func (t *trial) call(what string, calls ...func()) {
	results := make(chan verdict, len(calls))
	for _, f := range calls {
		go func() { results <- catch(f) }()
	}
	deadline := time.NewTimer(t.timeout)
	defer deadline.Stop()
	for range calls {
		select {
		case v := <-results:
			if v.outcome != passed {
				t.stop(failed, "%s must return normally: %s", what, v.reason)
			}
		case <-deadline.C:
			t.stop(failed, "%s did not return within %v", what, t.timeout)
		}
	}
}

func (t *trial) expectPanic(what string, f func()) {
	var v verdict
	t.call(what, func() { v = catch(f) })
	t.expect(v.outcome == failed, "%s did not panic", what)
}

// settle gives the implementation time to do whatever it is going to do.
func (t *trial) settle() {
	time.Sleep(t.quiet)
	if !t.realTime {
		synctest.Wait()
	}
}
