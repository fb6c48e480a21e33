package resilience_test

import (
	"math"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func onePermit[K any](K) *resilience.Bulkhead { return resilience.NewBulkhead("tenant", 1, 0) }

func TestEachKeyHasItsOwnGuardUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := resilience.NewKeyed("hosts", 10, time.Minute, func(host string) *resilience.Breaker {
			return resilience.NewBreaker(host, 1, time.Hour)
		})
		bad := hosts.For("bad")
		assert.ErrorIs(t, bad.Do(t.Context(), fail), errDown)
		assert.NoError(t, run(t, mono.Just(1).Guard(hosts.For("good"))))
		for range 3 { // a refused call is a use too
			time.Sleep(59 * time.Second)
			assert.ErrorIs(t, bad.Do(t.Context(), succeed), resilience.ErrOpen)
		}
		assert.Equal(t, 1, hosts.Len())
		assert.Equal(t, resilience.Open, bad.Stats().State)
		time.Sleep(time.Hour)
		assert.Zero(t, hosts.Len())
		assert.NoError(t, bad.Do(t.Context(), succeed))
	})
}

func TestAnIdleKeyKeepsAGuardThatHasYetToRecover(t *testing.T) {
	for refusal, guard := range map[error]func(int) resilience.Guard{
		resilience.ErrOpen:      func(int) resilience.Guard { return resilience.NewBreaker("host", 1, time.Hour) },
		resilience.ErrSaturated: func(int) resilience.Guard { return resilience.NewRateLimit("tenant", 1.0/3600, 1, 0) },
	} {
		synctest.Test(t, func(t *testing.T) {
			keyed := resilience.NewKeyed("keyed", 10, time.Minute, guard)
			assert.ErrorIs(t, keyed.For(0).Do(t.Context(), fail), errDown)
			time.Sleep(30 * time.Minute)
			assert.ErrorIs(t, keyed.For(0).Do(t.Context(), succeed), refusal)
			time.Sleep(31 * time.Minute)
			assert.Zero(t, keyed.Len())
		})
	}
}

func TestAKeyWithACallIsNeverDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenants := resilience.NewKeyed("tenants", 2, time.Second, onePermit[int])
		first := start(t, mono.Never[int]().Guard(tenants.For(0)))
		time.Sleep(time.Hour)
		for key := 1; key < 5; key++ {
			assert.NoError(t, tenants.For(key).Do(t.Context(), succeed))
		}
		assert.ErrorContains(t, tenants.For(0).Do(t.Context(), succeed), "1 of 1 permits in use")

		defer start(t, mono.Never[int]().Guard(tenants.For(1))).Cancel()
		assert.EqualError(t, tenants.For(2).Do(t.Context(), succeed), `millrace: saturated: keyed guard "tenants": all 2 keys have calls under way`)
		first.Cancel()
		assert.NoError(t, tenants.For(2).Do(t.Context(), succeed))
	})
}

func TestAMillionKeysLeaveMemoryFlat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tenants := resilience.NewKeyed("tenants", 1000, time.Minute, onePermit[int])
		heapAfter := func(from, to int) int64 {
			for key := from; key < to; key++ {
				if err := tenants.For(key).Do(t.Context(), succeed); err != nil {
					require.NoError(t, err)
				}
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		early := heapAfter(0, 10_000)
		growth := heapAfter(10_000, 1_000_000) - early
		t.Logf("the heap grew by %d bytes", growth)
		assert.Less(t, growth, int64(200_000))
		assert.Equal(t, 1000, tenants.Len())
	})
}

func TestKeyedNamesABadKeyOrGuard(t *testing.T) {
	err := resilience.NewKeyed("k", 1, ms, onePermit[float64]).For(math.NaN()).Do(t.Context(), succeed)
	assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
	assert.ErrorContains(t, err, "key is NaN")
	err = resilience.NewKeyed("k", 1, ms, func(int) *resilience.Breaker { return nil }).For(1).Do(t.Context(), succeed)
	assert.ErrorContains(t, err, "the result of newGuard is a nil *resilience.Breaker")
}
