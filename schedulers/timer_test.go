package schedulers_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/schedulers"
)

func TestADelayedTaskTakesNoRoomUntilItIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := elastic(t, "pool", 1, 0), time.Now()
		var at time.Duration
		timer := schedulers.After(pool, time.Minute, func() { at = time.Since(began) })
		occupy(t, pool, 1)()
		assert.NoError(t, timer.Wait())
		assert.Equal(t, time.Minute, at)
	})
}

func TestACancelledTaskNeverRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "pool", 1, 1)
		release := occupy(t, pool, 1)
		pending := schedulers.After(pool, time.Hour, func() { t.Error("the pending task ran") })
		queued := schedulers.After(pool, time.Second, func() { t.Error("the queued task ran") })
		time.Sleep(time.Minute)
		assert.Equal(t, 1, pool.Stats().Queued)
		for _, timer := range []*schedulers.Timer{pending, queued} {
			timer.Cancel()
			assert.ErrorIs(t, timer.Wait(), context.Canceled)
		}
		assert.Zero(t, pool.Stats().Queued)
		release()
		time.Sleep(2 * time.Hour)
	})
}

func TestPeriodicRunsSkipTicksAndDoNotDrift(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		var starts []float64
		timer := schedulers.Every(schedulers.BoundedElastic(), time.Second, func() {
			starts = append(starts, time.Since(began).Seconds())
			time.Sleep(1500 * time.Millisecond)
		})
		time.Sleep(6 * time.Second)
		timer.Cancel()
		assert.ErrorIs(t, timer.Wait(), context.Canceled)
		assert.Equal(t, 6500*time.Millisecond, time.Since(began), "Wait covers the run in progress")
		assert.Equal(t, []float64{1, 3, 5}, starts)
	})
}

func TestARejectionOrPanicEndsATimer(t *testing.T) {
	log := captureLog(t)
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "pool", 1, 1)
		var panicked *millrace.PanicError
		assert.ErrorAs(t, schedulers.Every(pool, time.Second, func() { panic("boom") }).Wait(), &panicked)
		pool.Close()
		assert.ErrorIs(t, schedulers.Every(pool, time.Second, func() {}).Wait(), schedulers.ErrRejected)
	})
	assert.Contains(t, log.String(), "boom")
	assert.Contains(t, log.String(), "is closed")
}
