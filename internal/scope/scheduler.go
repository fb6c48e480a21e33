package scope

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
)

// Scheduler returns where every request to s comes from, if the chain promises that.
func (s *Scope) Scheduler() *pool.Target { return s.scheduler }

// SetScheduler promises t to the stages of a new Scope. A plain goroutine is no place to return to.
func (s *Scope) SetScheduler(t *pool.Target) {
	if t != nil && t.Anywhere {
		t = nil
	}
	s.scheduler = t
}

// SchedulerBelow returns the scheduler that the chain promises to the stage of s
// whose upstream has the given facts, if any.
func (s *Scope) SchedulerBelow(upstream meta.Facts) *pool.Target {
	if !upstream.Is(meta.Pinned) && s.scheduler == nil {
		return nil
	}
	return cmp.Or(s.Resolve(upstream.Scheduler), s.scheduler)
}

// Resolve replaces a shared scheduler by the pool that serves this subscription.
func (s *Scope) Resolve(t *pool.Target) *pool.Target {
	if t == nil || t.Shared == nil {
		return t
	}
	var replacement *pool.Target
	if replacements := s.hooks.settings.Schedulers; replacements != nil {
		replacement = replacements[t.Shared]
	}
	resolved := cmp.Or(replacement, t)
	if resolved.Shared != nil {
		resolved = s.waits.run.poolOf(resolved.Shared).DecoratedBy(resolved.Decorate)
	}
	if replacement != nil {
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
