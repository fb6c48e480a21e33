package scope

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Waiter is the Root of a call that returns only when its stream has ended and
// every callback has returned.
type Waiter struct {
	Root
	outcome error
	done    sync.WaitGroup
	waiting bool
	caller  pool.Caller
}

// Open prepares w, or returns why the call cannot be made.
func (w *Waiter) Open(ctx context.Context, call string, kind Kind) error {
	if ctx == nil {
		return fault.Missing(call, "ctx")
	}
	w.Init(ctx, kind, w)
	w.run.tasks.Store(1)
	return w.caller.MayBlock(call, Of(ctx) != nil)
}

// Finish takes the outcome of the stream. A Goexit may pass through it.
func (w *Waiter) Finish(outcome error) {
	defer w.Release()
	w.outcome = Overrule(w.Context(), outcome)
	w.RunEndHooks(w.outcome)
}

// Idle ends the wait.
func (w *Waiter) Idle() {
	if w.waiting {
		w.done.Done()
	}
}

// Wait returns the outcome. Success does not hide a release that failed after the end.
func (w *Waiter) Wait() error {
	if w.count.tryHold() {
		w.waiting = true
		w.done.Add(1)
		w.count.release()
		w.Park(w.done.Wait)
	}
	if x := w.run.more.Load(); x != nil && w.outcome == nil {
		if failure := x.failedRelease.Load(); failure != nil {
			return *failure
		}
	}
	return w.InDoubtIfEnded(w.outcome)
}

// Park calls wait. If the caller is a task of an elastic pool, it lends its slot meanwhile.
func (w *Waiter) Park(wait func()) { w.caller.Park(w.Context(), wait) }
