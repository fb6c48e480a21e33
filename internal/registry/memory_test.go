//go:build !race

package registry

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestFinishedInnerStreamsKeepNoMemory runs each row again and again within one subscription.
func TestFinishedInnerStreamsKeepNoMemory(t *testing.T) {
	const warmUp = 200
	innerRuns, mostBytes := 20_000, 16
	if testing.Short() {
		innerRuns, mostBytes = 2_000, 100
	}
	for _, r := range registry {
		if r.test != "" {
			continue
		}
		t.Run(r.names[0], func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(quiet(t.Context()))
				defer cancel()
				var before, after int64
				e := newEnv(ctx, scenario{size: 3, bare: true})
				inner := func(i int) flux.Flux[any] {
					if i%100 == 0 {
						time.Sleep(time.Nanosecond) // lets what was cancelled run to its end
					}
					switch i {
					case warmUp:
						before = liveHeap()
					case warmUp + innerRuns:
						after = liveHeap()
					}
					if r.is(endless) {
						return r.build(e).TakeFor(2 * tick)
					}
					return r.build(e).OnErrorComplete()
				}
				err := flux.Range(0, warmUp+innerRuns+1).ConcatMap(inner).
					ForEach(e.ctx, func(any) error { return nil })
				require.NoError(t, err)
				assert.Less(t, (after-before)/int64(innerRuns), int64(mostBytes), "bytes kept for each finished inner stream")
			})
		})
	}
}
