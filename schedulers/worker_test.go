package schedulers_test

import (
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/schedulers"
)

func TestWorkersKeepOrderOnASharedPool(t *testing.T) {
	pool := elastic(t, "pool", 2, 10)
	var lanes sync.WaitGroup
	for _, parent := range []schedulers.Scheduler{pool, pool, pool, pool, schedulers.Immediate()} {
		lanes.Go(func() {
			worker := schedulers.NewWorker("lane", parent, 2000)
			var got []int
			for i := range 2000 {
				assert.NoError(t, worker.Schedule(func() { got = append(got, i) }))
			}
			assert.NoError(t, worker.Shutdown(t.Context()))
			assert.Len(t, got, 2000)
			assert.True(t, slices.IsSorted(got))
		})
	}
	lanes.Wait()
}

func TestABusyWorkerYieldsAndAnIdleOneHoldsNoSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, began := elastic(t, "pool", 1, 1), time.Now()
		worker := schedulers.NewWorker("lane", pool, 200)
		for range 200 {
			require.NoError(t, worker.Schedule(func() { time.Sleep(time.Second) }))
		}
		var waited time.Duration
		require.NoError(t, pool.Schedule(func() { waited = time.Since(began) }))
		time.Sleep(201 * time.Second)
		assertIdle(t, pool)
		assert.Equal(t, 64*time.Second, waited)
		assert.EqualValues(t, 200, worker.Stats().Completed)
	})
}

func TestAWorkerSurvivesPanicAndGoexit(t *testing.T) {
	log := captureLog(t)
	synctest.Test(t, func(t *testing.T) {
		worker, ran := schedulers.NewWorker("lane", elastic(t, "pool", 1, 0), 2), false
		release := occupy(t, worker, 1)
		require.NoError(t, worker.Schedule(func() { panic("boom") }))
		require.NoError(t, worker.Schedule(func() { _ = worker.Schedule(func() { ran = true }); runtime.Goexit() }))
		release()
		assert.True(t, ran)
		assertIdle(t, worker)
	})
	assert.Contains(t, log.String(), "boom")
}

func TestAWorkerPassesOnItsPoolsRejection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := elastic(t, "pool", 1, 1)
		worker := schedulers.NewWorker("lane", pool, 5)
		release := occupy(t, pool, 2)
		assert.ErrorContains(t, worker.Schedule(func() { t.Error("a rejected task ran") }), `"pool" is full`)
		release()

		defer occupy(t, pool, 1)()
		first, second := start(t, sleeper(0).SubscribeOn(worker)), start(t, sleeper(0).SubscribeOn(worker))
		pool.Close()
		assert.ErrorContains(t, first.Wait(), `"pool" is closed`)
		assert.ErrorContains(t, second.Wait(), `"pool" is closed`)
		assertIdle(t, worker)
	})
}
