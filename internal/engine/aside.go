package engine

import (
	"cmp"
	"math"

	"github.com/millrace-go/millrace/internal/pool"
)

var ownGoroutine = &pool.Target{Name: "goroutine", Foreign: spawner{}}

type spawner struct{}

func (spawner) Schedule(task func()) error {
	go task()
	return nil
}

// Detach is SubscribeOn with a goroutine for each request, and no promise about
// where the stages of src run.
func Detach[T any](src *Plan[T]) *Plan[T] {
	p := SubscribeOn(src, ownGoroutine)
	p.known.home = src.known.home
	return p
}

// Beside returns src for a stage that listens to other streams as well. If src may
// wait in place, it is moved off the caller, or the others would not be heard.
func Beside[T any](src *Plan[T]) *Plan[T] {
	if !src.Is(Blocking | Inline) {
		return src
	}
	p := Wire(src.Stage(), func(scope *Scope, down Sink[T]) Subscription {
		return attachHop(scope, src, down, cmp.Or(scope.home, ownGoroutine))
	})
	p.known = src.known.below(Single)
	p.known.traits |= Detached
	return p
}

// Apart returns src with no work left in its Request: that goes to the home of
// scope, if there is one, or else to a goroutine. Scope may be nil.
func Apart[T any](src *Plan[T], scope *Scope) *Plan[T] {
	if src.Is(Detached) || src.hasNoCallbacks() {
		return src
	}
	if scope != nil && scope.home != nil {
		return SubscribeOn(src, scope.home)
	}
	return Detach(src)
}

// Spool returns the Plan that takes all that src has at once, and sends it from a
// goroutine. The caller must bound what src sends.
func Spool[T any](src *Plan[T]) *Plan[T] { return PublishOn(src, ownGoroutine, math.MaxInt) }
