package mono_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/mono"
)

// loadCounter returns a Mono of how often it has been run.
func loadCounter() mono.Mono[int] {
	var loads atomic.Int32
	return mono.FromFunc(func(context.Context) (int, error) { return int(loads.Add(1)), nil })
}

func slowLoadCounter() mono.Mono[int] {
	return loadCounter().TryMap(func(ctx context.Context, n int) (int, error) {
		select {
		case <-time.After(time.Second):
			return n, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	})
}

func assertLoad(t *testing.T, want int, m mono.Mono[int]) {
	t.Helper()
	got, err := m.Block(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

func ExampleMono_Share() {
	shared := loadCounter().Share()
	fmt.Println(shared.Block(context.Background()))
	fmt.Println(shared.Block(context.Background())) // too late to share the first run
	// Output:
	// 1 <nil>
	// 2 <nil>
}

func ExampleMono_PublishWith() {
	fmt.Println(loadCounter().PublishWith(func(m mono.Mono[int]) mono.Mono[[]int] {
		return m.FlatMap(func(a int) mono.Mono[[]int] { return m.Map(func(b int) []int { return []int{a, b} }) })
	}).Block(context.Background()))
	// Output: [1 1] <nil>
}

func ExampleMono_Cache() {
	cached := loadCounter().Cache()
	fmt.Println(cached.Block(context.Background()))
	fmt.Println(cached.Block(context.Background()))
	// Output:
	// 1 <nil>
	// 1 <nil>
}

func ExampleTTL() {
	cached := loadCounter().Cache(mono.TTL(time.Hour))
	fmt.Println(cached.FlatMap(func(int) mono.Mono[int] { return cached }).Block(context.Background()))
	// Output: 1 <nil>
}

func ExampleMono_CacheInvalidateIf() {
	cached := loadCounter().CacheInvalidateIf(func(version int) bool { return version < 2 })
	for range 3 {
		fmt.Println(cached.Block(context.Background()))
	}
	// Output:
	// 1 <nil>
	// 2 <nil>
	// 2 <nil>
}

func ExampleMono_CacheInvalidateWhen() {
	revoked := mono.Never[struct{}]()
	cached := loadCounter().CacheInvalidateWhen(func(int) mono.Mono[struct{}] { return revoked })
	fmt.Println(cached.Block(context.Background()))
	fmt.Println(cached.Block(context.Background()))
	// Output:
	// 1 <nil>
	// 1 <nil>
}

func TestFirstSubscribersDeadlineDoesNotKillASharedLoad(t *testing.T) {
	for _, shared := range []func() mono.Mono[int]{
		func() mono.Mono[int] { return slowLoadCounter().Share() },
		func() mono.Mono[int] { return slowLoadCounter().Cache() },
	} {
		synctest.Test(t, func(t *testing.T) {
			m, start := shared(), time.Now()
			var callers sync.WaitGroup
			callers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
				defer cancel()
				_, err := m.Block(ctx)
				assert.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, time.Millisecond, time.Since(start))
			})
			synctest.Wait()
			for range 50 {
				callers.Go(func() { assertLoad(t, 1, m.DoOnNext(func(int) { time.Sleep(time.Second) })) })
			}
			callers.Wait()
			assert.Equal(t, 2*time.Second, time.Since(start), "the subscribers must not wait for each other")
		})
	}
}

func TestCacheLoadsOnceUnderContention(t *testing.T) {
	for range 200 {
		cached := loadCounter().Cache()
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() { assertLoad(t, 1, cached) })
		}
		callers.Wait()
	}
}

func TestCacheKeepsNoError(t *testing.T) {
	cached := loadCounter().TryMap(func(_ context.Context, n int) (int, error) {
		if n < 100 {
			return 0, errors.New("boom")
		}
		return n, nil
	}).Cache()
	assertLoad(t, 100, cached.Retry(99))
	assertLoad(t, 100, cached)
}

func TestCacheExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, cached := range []mono.Mono[int]{
			loadCounter().Cache(mono.TTL(time.Second)),
			loadCounter().CacheInvalidateWhen(func(int) mono.Mono[int] { return slowLoadCounter() }),
		} {
			for _, want := range []int{1, 1, 2, 2} {
				assertLoad(t, want, cached)
				time.Sleep(600 * time.Millisecond)
			}
		}
	})
}

func BenchmarkCacheHit(b *testing.B) {
	cached := loadCounter().Cache()
	for b.Loop() {
		if _, err := cached.Block(context.Background()); err != nil {
			require.NoError(b, err)
		}
	}
}
