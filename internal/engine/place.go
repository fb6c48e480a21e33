package engine

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// run is what all the scopes of one subscription share.
type run struct {
	bubble   atomic.Uint32 // the synctest bubble plus one, once it is known
	timeouts atomic.Uint32 // how often a Timeout has left a goroutine behind

	farewells atomic.Pointer[farewells]
}

// A segment is a stretch of stages between two hops.
type segment struct {
	fedBy atomic.Pointer[pool.Target] // the scheduler that last sent work into it
	run   *run
}

// resolve replaces a shared scheduler by the pool that serves this subscription.
func (s *Scope) resolve(t *pool.Target) *pool.Target {
	if t == nil || t.Shared == nil {
		return t
	}
	resolved := cmp.Or(s.hooks.settings.Schedulers[t.Shared], t)
	if resolved.Shared != nil {
		resolved = s.segment.run.poolOf(resolved.Shared).DecoratedBy(resolved.Decorate)
	}
	if t.Decorate != nil && s.hooks.settings.Schedulers[t.Shared] != nil {
		resolved = resolved.DecoratedBy(t.Decorate)
	}
	return resolved
}

func (r *run) poolOf(shared *pool.Shared) *pool.Target {
	bubble := r.bubble.Load()
	if bubble == 0 {
		bubble = uint32(pool.CurrentBubble()) + 1
		r.bubble.Store(bubble)
	}
	return shared.In(pool.Bubble(bubble - 1))
}

// homeIn returns the scheduler that the chain promises to the stage below f, if any.
func (f facts) homeIn(scope *Scope) *pool.Target {
	if f.traits&pinned == 0 && scope.home == nil {
		return nil
	}
	return cmp.Or(scope.resolve(f.home), scope.home)
}

// feedFrom records that the callbacks of s run on t.
func (s *Scope) feedFrom(t *pool.Target) {
	if t != nil && s.segment.fedBy.Load() != t {
		s.segment.fedBy.Store(t)
	}
}

func (s *Scope) runsOn() *pool.Target { return cmp.Or(s.segment.fedBy.Load(), s.home) }

// submit hands task to a resolved target.
func (s *Scope) submit(t *pool.Target, task *pool.Task) error {
	for blocked := s.hooks.blocked; blocked != nil; blocked = blocked.next {
		if blocked.pool == t.Pool {
			return t.Pool.SubmitNow(t.Decorated(task))
		}
		if lane, ok := t.Foreign.(*pool.Serial); ok {
			if err := lane.Starved(blocked.pool); err != nil {
				return err
			}
		}
	}
	return t.Submit(task)
}

// blockedPool lists the pools that have a task waiting for a subscription.
type blockedPool struct {
	pool *pool.Pool
	next *blockedPool
}

// blockIn prepares s for a call that waits for it. If ctx is that of a callback
// on a scheduler, the wait must not deadlock that scheduler.
func (s *Scope) blockIn(ctx context.Context, call string) error {
	outer, nested := ctx.Value(scopeKey{}).(*Scope)
	if !nested {
		return nil
	}
	blocked := outer.hooks.blocked
	if t := outer.runsOn(); t != nil && t.NonBlocking() {
		return fmt.Errorf("%w: %s was called on scheduler %q, which must not block; use FlatMap or BoundedElastic",
			pool.ErrRejected, call, t.Name)
	} else if t != nil && t.Pool != nil {
		blocked = &blockedPool{t.Pool, blocked}
	}
	if blocked != nil {
		s.hooks = s.hooks.with(func(h *hooks) { h.blocked = blocked })
	}
	return nil
}
