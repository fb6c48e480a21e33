package stream

import (
	"runtime"
	"sync"

	"github.com/millrace-go/millrace/internal/scope"
)

// deepestStack is how many scopes a recursive stream may nest before it goes on on a new
// stack. One goroutine's stack has a limit, and passing it ends the process.
const deepestStack = 1024

// A stackBreak makes each call to its upstream on a new goroutine, and waits for it.
type stackBreak struct{ up Subscription }

func (b stackBreak) Request(n int64) { onNewStack(func() { b.up.Request(n) }) }
func (b stackBreak) Cancel()         { onNewStack(b.up.Cancel) }

// newStack does the same for the signals.
func newStack[T any](sc *scope.Scope, down Receiver[T]) (*scope.Scope, Receiver[T]) {
	sc = sc.Child(scope.Plain)
	sc.ResetDepth()
	return sc, To(func(v T) (taken bool) {
		onNewStack(func() { taken = down.Next(v) })
		return taken
	}, scope.EnderFunc(func(outcome error) { onNewStack(func() { down.End(outcome) }) }))
}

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
