package flux_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_MapAsyncByKey() {
	type deposit struct{ account, amount int }
	var balances [2]int // no lock: the calls for one account never overlap
	_, err := flux.Just(deposit{0, 5}, deposit{1, 7}, deposit{0, 10}).
		MapAsyncByKey(
			func(d deposit) int { return d.account },
			func(_ context.Context, d deposit) (int, error) {
				balances[d.account] += d.amount
				return balances[d.account], nil
			}, 8).
		ToSlice(context.Background())
	fmt.Println(balances, err)
	// Output: [15 7] <nil>
}

func TestMapAsyncByKeyKeepsOrderWithinAKeyAndFillsItsConcurrency(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const keys = 7
		var running atomic.Int32
		var full atomic.Bool
		var busy [keys]atomic.Bool
		got, err := flux.Range(0, 700).MapAsyncByKey(func(i int) int { return i % keys }, func(_ context.Context, i int) (int, error) {
			assert.False(t, busy[i%keys].Swap(true))
			now := running.Add(1)
			assert.LessOrEqual(t, now, int32(4))
			full.CompareAndSwap(false, now == 4)
			time.Sleep(time.Duration(1+i%5) * time.Millisecond)
			running.Add(-1)
			busy[i%keys].Store(false)
			return i, nil
		}, 4).ToSlice(t.Context())
		require.NoError(t, err)
		require.Len(t, got, 700)
		assert.True(t, full.Load())
		var seen [keys]int
		for _, i := range got {
			require.Equal(t, seen[i%keys], i/keys)
			seen[i%keys]++
		}
	})
}

func TestMapAsyncByKeySlowKeyHoldsUpNoOtherUntilTheBoundIsFull(t *testing.T) {
	for slow, want := range map[int]int32{9: 91, 10: 0} {
		synctest.Test(t, func(t *testing.T) {
			var delivered atomic.Int32
			release := make(chan struct{})
			handle := flux.Range(0, 100).MapAsyncByKey(func(i int) bool { return i < slow }, func(_ context.Context, i int) (int, error) {
				if i < slow {
					<-release
				}
				return i, nil
			}, 2, flux.Prefetch(8)).SubscribeFunc(t.Context(), func(int) { delivered.Add(1) }, nil, nil)
			synctest.Wait()
			assert.Equal(t, want, delivered.Load())
			close(release)
			require.NoError(t, handle.Wait())
			assert.EqualValues(t, 100, delivered.Load())
		})
	}
}

func TestMapAsyncByKeyAccountsForEveryElement(t *testing.T) {
	boom := errors.New("boom")
	for _, options := range [][]flux.Option{nil, {flux.DelayErrors()}} {
		var taken, discarded atomic.Int32
		got, err := flux.Range(0, 1000).DoOnNext(func(int) { taken.Add(1) }).
			MapAsyncByKey(func(i int) int { return i % 3 }, func(_ context.Context, i int) (int, error) {
				if i == 50 {
					return 0, boom
				}
				return i, nil
			}, 2, options...).
			DoOnDiscard(func(int) { discarded.Add(1) }).ToSlice(t.Context())
		require.ErrorIs(t, err, boom)
		assert.EqualValues(t, taken.Load(), len(got)+int(discarded.Load()))
		assert.Equal(t, options != nil, len(got) == 999)
	}
}

func TestMapAsyncByKeyFailsOnAKeyThatCannotBeHashed(t *testing.T) {
	_, err := flux.Just(1).MapAsyncByKey(func(int) any { return []int{} }, func(_ context.Context, i int) (int, error) { return i, nil }, 1).ToSlice(t.Context())
	var panicked *millrace.PanicError
	assert.ErrorAs(t, err, &panicked)
}

func BenchmarkMapAsyncByKey(b *testing.B) {
	for _, keys := range []int{16, 1000, 100_000} {
		b.Run(fmt.Sprint(keys, "keys"), func(b *testing.B) {
			require.NoError(b, flux.Range(0, b.N).
				MapAsyncByKey(func(i int) int { return i % keys }, func(_ context.Context, i int) (int, error) { return i, nil }, 16).
				ForEach(b.Context(), func(int) error { return nil }))
		})
	}
}
