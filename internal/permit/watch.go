package permit

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/scope"
)

// A Watch is the context of work whose outcome a guard records. The guards and
// schedulers within that work note here whether it waits in one of their queues,
// because a timeout that strikes there says nothing about the dependency.
//
// Where the work has several branches, the last to enter or leave a queue decides.
type Watch struct {
	context.Context
	outer  *Watch
	queued atomic.Bool
}

type watchKey struct{}

// WatchOf returns the nearest Watch in ctx, or nil.
func WatchOf(ctx context.Context) *Watch {
	w, _ := ctx.Value(watchKey{}).(*Watch)
	return w
}

// Value implements [context.Context].
func (w *Watch) Value(key any) any {
	if key == (watchKey{}) {
		return w
	}
	return w.Context.Value(key)
}

// String describes w as package context describes its own.
func (w *Watch) String() string { return scope.Describe(w.Context) + ".WithGuard" }

// SetQueued notes that the work waits in a queue, or that it has been let through.
// Work that gives up stays queued. The Watch may be nil.
func (w *Watch) SetQueued(queued bool) {
	for ; w != nil; w = w.outer {
		if w.queued.Load() != queued {
			w.queued.Store(queued)
		}
	}
}

func (w *Watch) isQueued() bool { return w != nil && w.queued.Load() }
