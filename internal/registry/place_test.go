package registry

import (
	"bytes"
	"runtime/debug"
	"testing"

	"github.com/millrace-go/millrace/schedulers"
)

// marked is a scheduler whose tasks can be told by their stack.
var marked = schedulers.FromExecutor("marked", func(task func()) error {
	go runMarked(task)
	return nil
})

func runMarked(task func()) { task() }

func isOnMarked() bool { return bytes.Contains(debug.Stack(), []byte("registry.runMarked(")) }

// checkPlace wants a row to leave its sources on a SubscribeOn below it, and its
// consumer on a PublishOn above it.
func checkPlace(t *testing.T, r row) {
	if r.is(detached) {
		t.Skip("its source runs apart from its subscriber")
	}
	for _, place := range []site{inSource, inConsumer} {
		if place == inConsumer && r.is(homeless) {
			continue
		}
		for _, demand := range []int64{0, 1} {
			play(t, r, scenario{size: positions + 3, pace: inPlace, place: place}, func(x *run) {
				x.subscribe()
				for range 3 {
					x.request(demand)
				}
				x.request(x.plenty())
				if stack := x.misplaced.Load(); stack != nil {
					x.expect(false, "the %s ran off its scheduler:\n%s", place, *stack)
				}
			})
		}
	}
}
