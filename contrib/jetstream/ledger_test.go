package jetstream

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyMaxHoldMakesSlowWorkOverdue(t *testing.T) {
	for overdue, options := range map[bool][]Option{false: nil, true: {MaxHold(time.Hour)}} {
		synctest.Test(t, func(t *testing.T) {
			s, err := settingsOf(options)
			require.NoError(t, err)
			l := &ledger{settings: s}
			m := l.add(new(nats.Msg))
			assert.False(t, l.mark(m))
			time.Sleep(1000 * time.Hour)
			assert.Equal(t, overdue, l.mark(m))
		})
	}
}
