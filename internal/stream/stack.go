package stream

import (
	"runtime"
	"sync"

	"github.com/millrace-go/millrace/internal/scope"
)

// deepestStack is how many scopes a recursive stream may nest before it goes on on a new
// stack. One goroutine's stack has a limit, and passing it ends the process.
const deepestStack = 1024

// A stackBreak makes each call that passes it on a new goroutine, and waits for it.
type stackBreak struct {
	scope scope.Scope
	up    Subscription
	down  scope.Ender
}

func attachOnNewStack[T any](p *Plan[T], sc *scope.Scope, down Receiver[T]) Subscription {
	b, next := newStackBreak(sc, down.Ender), down.Next
	b.up = p.Attach(&b.scope, Receiver[T]{func(v T) bool { return b.send(func() bool { return next(v) }) }, b})
	return b
}

//go:noinline
func newStackBreak(sc *scope.Scope, down scope.Ender) *stackBreak {
	b := &stackBreak{down: down}
	b.scope.Extend(sc, scope.Plain)
	b.scope.ResetDepth()
	return b
}

//go:noinline
func (*stackBreak) send(next func() bool) (taken bool) {
	onNewStack(func() { taken = next() })
	return taken
}

func (b *stackBreak) Request(n int64)   { onNewStack(func() { b.up.Request(n) }) }
func (b *stackBreak) Cancel()           { onNewStack(b.up.Cancel) }
func (b *stackBreak) End(outcome error) { onNewStack(func() { b.down.End(outcome) }) }

// onNewStack behaves as a plain call of fn, also if that panics or calls Goexit.
func onNewStack(fn func()) {
	var (
		call      sync.WaitGroup
		returned  bool
		recovered any
	)
	call.Go(func() {
		defer func() { recovered = recover() }()
		fn()
		returned = true
	})
	call.Wait()
	if recovered != nil {
		panic(recovered)
	}
	if !returned {
		runtime.Goexit()
	}
}
