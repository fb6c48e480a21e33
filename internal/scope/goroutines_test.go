package scope

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/internal/pool"
)

// runAtOnce submits tasks that all run together, and returns when they have.
func runAtOnce(t *testing.T, s *Scope, tasks int) {
	release := make(chan struct{})
	for range tasks {
		require.NoError(t, s.Submit(pool.Goroutines, &pool.Task{Job: pool.Func(func() { <-release })}))
	}
	synctest.Wait()
	close(release)
	synctest.Wait()
}

func TestABlockingCallKeepsSpareGoroutinesUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var w Waiter
		require.NoError(t, w.Open(context.Background(), "Block", Plain))
		runAtOnce(t, &w.Scope, 20)
		shared := w.Scope.Goroutines().Pool
		assert.Equal(t, spareGoroutines, shared.Stats().Workers)

		w.Finish(nil)
		runAtOnce(t, &w.Scope, 20)
		assert.Zero(t, shared.Stats().Workers)
		assert.EqualValues(t, 40-unsharedTasks, shared.Stats().Completed)
	})
}

func TestAnyOtherSubscriptionKeepsNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var r Root
		r.Init(context.Background(), Plain, IdleFunc(nil))
		r.Scope.ShareGoroutines()
		require.True(t, r.Scope.Goroutines().Offer(pool.Func(func() {})))
		synctest.Wait()
		assert.Zero(t, r.Scope.Goroutines().Pool.Stats().Workers)
	})
}
