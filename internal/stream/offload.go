package stream

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Detach is SubscribeOn with a goroutine for each request, and no promise about
// where the stages of src run.
func Detach[T any](src *Plan[T]) *Plan[T] { return SubscribeOn(src, pool.Goroutines) }

// OffloadIfBlocking returns src for a stage that listens to other streams as well. If src
// may wait in place, it is moved off the caller, or the others would not be heard.
func OffloadIfBlocking[T any](src *Plan[T]) *Plan[T] {
	if !src.Is(meta.Blocking | meta.Inline) {
		return src
	}
	p := &hopPlan[T]{src: src}
	return p.plan.Init(p, src.facts.SubscribedOn(pool.Goroutines))
}

// Offload returns src with no work left in its Request: that goes to the scheduler of
// sc, if there is one, or else to a goroutine. Sc may be nil.
func Offload[T any](src *Plan[T], sc *scope.Scope) *Plan[T] {
	if src.Is(meta.Detached) || src.Is(meta.Constant) {
		return src
	}
	if sc != nil && sc.Scheduler() != nil {
		return SubscribeOn(src, sc.Scheduler())
	}
	return Detach(src)
}
