package streamctx_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestKeysWithOneNameDoNotCollide(t *testing.T) {
	a, b := streamctx.NewKey[error]("k"), streamctx.NewKey[error]("k")
	ctx := a.With(t.Context(), nil)
	_, ok := a.From(ctx)
	assert.True(t, ok, "nil is a value")
	_, ok = b.From(ctx)
	assert.False(t, ok)
}

func TestAValueIsSharedByTasksInFlight(t *testing.T) {
	const tasks = 100_000
	key := streamctx.NewKey[[1024]byte]("blob")
	heapPerTask := func(ctx context.Context) (bytes int64) {
		synctest.Test(t, func(t *testing.T) {
			pool, gate := schedulers.NewBoundedElastic("db", 10, tasks), make(chan struct{})
			task := mono.FromFunc(func(context.Context) (int, error) { <-gate; return 0, nil }).SubscribeOn(pool)
			before := liveHeap()
			for range tasks {
				task.SubscribeFunc(ctx, nil, nil, nil)
			}
			bytes = (liveHeap() - before) / tasks
			require.Equal(t, tasks, pool.Stats().Running+pool.Stats().Queued)
			close(gate)
			require.NoError(t, pool.Shutdown(t.Context()))
		})
		return bytes
	}
	plain := context.WithoutCancel(t.Context())
	without, with := heapPerTask(plain), heapPerTask(key.With(plain, [1024]byte{}))
	t.Logf("heap for each of %d tasks: %d B with a 1 KB value, %d B without", tasks, with, without)
	assert.InDelta(t, without, with, 16)
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
