package permit

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Watch is the context of work whose outcome a guard or a flow judges. The guards and
// schedulers within that work note here whether it waits in one of their queues, and a backoff
// whether it waits after their refusal. A timeout that strikes there says nothing about the work. Nor does
// a deadline that was mostly spent there: in a long queue, each call starts just before its own.
//
// Where the work has several branches, the last to enter or leave a queue decides.
type Watch struct {
	context.Context
	outer *Watch

	queuedAt  atomic.Int64 // 0 unless it waits
	waited    atomic.Int64 // in all queues so far
	excusedAt atomic.Int64 // a deadline that was mostly spent waiting, or 0
	hedged    atomic.Bool
}

type watchKey struct{}

// WatchOf returns the nearest Watch in ctx, or nil.
func WatchOf(ctx context.Context) *Watch {
	w, _ := ctx.Value(watchKey{}).(*Watch)
	return w
}

// Over makes w, which is unused, a child of ctx and returns it. A nil Watch returns ctx.
func (w *Watch) Over(ctx context.Context) context.Context {
	if w == nil {
		return ctx
	}
	w.Context, w.outer = ctx, WatchOf(ctx)
	return w
}

// AfterFunc lets package context derive children with no goroutine.
func (w *Watch) AfterFunc(f func()) (stop func() bool) { return context.AfterFunc(w.Context, f) }

// Value implements [context.Context].
func (w *Watch) Value(key any) any {
	if key == (watchKey{}) {
		return w
	}
	return w.Context.Value(key)
}

// String describes w as package context describes its own.
func (w *Watch) String() string { return scope.Describe(w.Context) + ".WithGuard" }

// Enqueue notes that the work waits in a queue. It stays there if it gives up. The Watch may be nil.
func (w *Watch) Enqueue() {
	for ; w != nil && !w.hedged.Load(); w = w.outer {
		w.queuedAt.CompareAndSwap(0, reading(clock.Now()))
	}
}

// Hedge notes that the work has started a further attempt. A wait of that one is no excuse
// for the first. The Watch may be nil.
func (w *Watch) Hedge() {
	if w != nil {
		w.hedged.Store(true)
	}
}

// Admit notes that the work, which runs under ctx, has been let through. The Watch may be nil.
func (w *Watch) Admit(ctx context.Context) {
	for ; w != nil; w = w.outer {
		if w.queuedAt.Load() != 0 {
			w.endWait(ctx)
		}
	}
}

func (w *Watch) endWait(ctx context.Context) {
	since, now := time.Duration(w.queuedAt.Swap(0)), clock.Now()
	if since == 0 {
		return
	}
	waited := time.Duration(w.waited.Add(int64(now - since)))
	if at, limited := scope.Expiry(ctx); limited && at-now < waited {
		w.excusedAt.Store(reading(at))
	}
}

// excusesTimeout reports whether a timeout that strikes now is the doing of our own queues.
func (w *Watch) excusesTimeout() bool {
	if w == nil {
		return false
	}
	at := time.Duration(w.excusedAt.Load())
	return w.queuedAt.Load() != 0 || at != 0 && clock.Now() >= at
}

// Explain makes a refusal of a timeout that is the doing of our own queues. The Watch may be nil.
func (w *Watch) Explain(err error) error {
	if !IsTimeout(err) || !w.excusesTimeout() || IsRefusal(err) {
		return err
	}
	return fmt.Errorf("%w: the time was spent waiting for a guard or a scheduler: %w", ErrSaturated, err)
}

// reading returns a time of the clock as a number that is never 0.
func reading(at time.Duration) int64 { return int64(cmp.Or(at, -1)) }
