package loop

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOwnerOfAGateLeavesOnlyWhenNoEventWaits(t *testing.T) {
	var g gate
	var order []int
	require.True(t, g.enter())
	assert.False(t, g.enter())
	for i := range 3 {
		assert.False(t, g.post(&event{handler: handlerFunc(func() { order = append(order, i) })}))
	}
	assert.False(t, g.leave())
	g.handleEvents()
	assert.Equal(t, []int{0, 1, 2}, order)
	assert.True(t, g.leave())
	assert.True(t, g.post(new(event)), "whoever finds it free owns it")
}

func TestAPanicInOneEventLosesNoOther(t *testing.T) {
	var g gate
	handled := false
	g.post(&event{handler: handlerFunc(func() { panic("planted") })})
	g.post(&event{handler: handlerFunc(func() { handled = true })})
	assert.Panics(t, g.handleEvents)
	g.handleEvents()
	assert.True(t, handled)
}
