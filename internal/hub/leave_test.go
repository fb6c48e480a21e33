package hub

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

func TestAMemberThatCancelsWhileItIsDismissedStillWaitsForTheSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var h hub[int]
		h.init(Config{Buffer: 1}, func() {})
		ends, held := 0, false
		m := &member[int]{mode: loop.Async, down: stream.To(func(int) bool { return true }, scope.EnderFunc(func(error) { ends++ }))}
		m.onLeave = m.out.Cancel
		h.onDismiss = func(*member[int]) { held = ends == 0 }
		h.enrol(m)
		h.loop.Post(func() { h.end(nil) })
		synctest.Wait()
		assert.True(t, held)
		assert.Equal(t, 1, ends)
	})
}

func TestTheLastMemberWaitsForTheStepThatDiscardsTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var order []string
		var caller scope.Root
		caller.Init(t.Context(), scope.Plain, scope.IdleFunc(func() { order = append(order, "return") }))
		c := newConnection(NewShared(stream.Never[int](), Config{Buffer: 1, History: Everything}))
		c.loop.Step = func() { order = append(order, "step") }
		c.loop.Post(func() {
			c.releaseWhenIdle(&caller.Scope)
			c.becomeIdle()
		})
		synctest.Wait()
		assert.Equal(t, []string{"step", "return", "step"}, order)
	})
}
