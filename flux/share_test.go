package flux_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// A listener collects a hot stream in the background.
type listener[T any] struct {
	flux.Handle
	mu  sync.Mutex
	got []T
}

func listen[T any](ctx context.Context, f flux.Flux[T]) *listener[T] {
	l := new(listener[T])
	l.Handle = f.SubscribeFunc(ctx, func(v T) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.got = append(l.got, v)
	}, func(error) {}, nil)
	return l
}

func (l *listener[T]) all() ([]T, error) {
	err := l.Wait()
	return l.got, err
}

// everySecond counts its subscriptions in runs, and sends 0 to n-1, one a second.
func everySecond(n int, runs *atomic.Int32) flux.Flux[int] {
	return flux.Create(func(ctx context.Context, emit func(int) bool) error {
		runs.Add(1)
		for i := range n {
			select {
			case <-time.After(time.Second):
				emit(i)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
}

func TestShareIsDetachedFromItsFirstSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		shared := everySecond(4, &runs).Share()
		var second *listener[int]
		joined := make(chan struct{})
		time.AfterFunc(1500*time.Millisecond, func() { second = listen(t.Context(), shared); close(joined) })
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		start := time.Now()
		got, err := shared.ToSlice(ctx)
		assert.Equal(t, []int{0, 1}, got)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 2500*time.Millisecond, time.Since(start))
		<-joined
		got, err = second.all()
		require.NoError(t, err)
		assert.Equal(t, []int{1, 2, 3}, got)
		assert.EqualValues(t, 1, runs.Load())
	})
}

func TestShareResetsBeforeItsTerminalSignal(t *testing.T) {
	boom := errors.New("boom")
	got, err := flux.Concat(flux.Just(1, 2), flux.Error[int](boom)).Share().Retry(200).ToSlice(t.Context())
	assert.ErrorIs(t, err, boom)
	assert.Len(t, got, 402)
}

func TestShareRestartsForWhoeverComesStraightAfterTheLastHasLeft(t *testing.T) {
	shared := flux.Range(0, math.MaxInt).Share()
	for range 200 {
		got, err := shared.Take(2).ToSlice(t.Context())
		require.NoError(t, err)
		require.Equal(t, []int{0, 1}, got)
	}
}

func TestPublishLetsOneSubscriberLeaveOrPanicWhileAnotherGoesOn(t *testing.T) {
	hot := flux.Range(0, math.MaxInt).Publish().RefCount(3, 0)
	steady := hot.SubscribeFunc(t.Context(), nil, nil, nil)
	panicking := hot.SubscribeFunc(t.Context(), func(int) { panic("boom") }, func(error) {}, nil)
	got, err := hot.Take(3).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1, 2}, got)
	var panicked *millrace.PanicError
	assert.ErrorAs(t, panicking.Wait(), &panicked)
	steady.Cancel()
	assert.ErrorIs(t, steady.Wait(), context.Canceled)
}

func TestPublishIsPacedByItsSlowestSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var read atomic.Int32
		hot := flux.Range(0, 100).DoOnNext(func(int) { read.Add(1) }).Publish(flux.Prefetch(8)).AutoConnect(2)
		var slow signaltest.Recorder[int]
		hot.Subscribe(t.Context(), &slow)
		fast := listen(t.Context(), hot)
		synctest.Wait()
		assert.EqualValues(t, 8, read.Load())
		slow.Request(millrace.Unbounded)
		got, err := fast.all()
		require.NoError(t, err)
		assert.Len(t, got, 100)
		synctest.Wait()
		assert.EqualValues(t, 100, slow.Get().Elements)

		late, err := hot.ToSlice(t.Context())
		require.NoError(t, err)
		assert.Empty(t, late)
	})
}

func TestRefCountWaitsOutItsGrace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		hot := everySecond(100, &runs).Publish().RefCount(1, 5*time.Second).Take(1)
		for _, turn := range []struct{ want, pause int }{{0, 4}, {1, 6}, {0, 6}} {
			got, err := hot.ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, []int{turn.want}, got)
			time.Sleep(time.Duration(turn.pause) * time.Second)
		}
		assert.EqualValues(t, 2, runs.Load())
	})
}

func TestConnectEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		hot := everySecond(3, &runs).Publish()
		first := listen(t.Context(), flux.From(hot))
		ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
		defer cancel()
		connection := hot.Connect(ctx)
		assert.Same(t, connection, hot.Connect(ctx))
		assert.ErrorIs(t, connection.Wait(), context.DeadlineExceeded)
		got, err := first.all()
		assert.Equal(t, []int{0}, got)
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		second := listen(t.Context(), hot.Flux())
		require.NoError(t, hot.Connect(t.Context()).Wait())
		got, err = second.all()
		require.NoError(t, err)
		assert.Equal(t, []int{0, 1, 2}, got)
	})
}

func TestReplayKeepsItsHistoryForItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hot := everySecond(5, new(atomic.Int32)).Replay(flux.History(3), flux.TTL(10*time.Second))
		require.NoError(t, hot.Connect(t.Context()).Wait())
		for _, want := range [][]int{{2, 3, 4}, {4}, nil} {
			got, err := hot.Flux().ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, want, got)
			time.Sleep(9 * time.Second)
		}
	})
}

func TestCacheRunsAgainOnlyAfterAFailureOrItsTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var runs atomic.Int32
		cached := everySecond(2, &runs).TryMap(func(_ context.Context, i int) (int, error) {
			if runs.Load() == 1 {
				return 0, errors.New("boom")
			}
			return i, nil
		}).Cache(flux.TTL(time.Minute)).Retry(1)
		for _, want := range []int32{2, 2, 3} {
			got, err := cached.ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, []int{0, 1}, got)
			assert.Equal(t, want, runs.Load())
			time.Sleep(40 * time.Second)
		}
	})
}

func TestCacheCanBeReadFromWithinItsOwnSubscriber(t *testing.T) {
	cached, pairs := flux.Range(0, 3).Cache(), 0
	require.NoError(t, cached.ForEach(t.Context(), func(int) error {
		return cached.ForEach(t.Context(), func(int) error { pairs++; return nil })
	}))
	assert.Equal(t, 9, pairs)
}

func TestHotStreamsRefuseBadArguments(t *testing.T) {
	f := flux.Just(1)
	for _, bad := range []flux.Flux[int]{
		f.Share(flux.Prefetch(0)), f.Publish().AutoConnect(-1), f.Publish().RefCount(1, -1), f.Cache(flux.TTL(-1)),
		f.Replay(flux.History(-1)).Flux(), flux.Connectable[int]{}.Flux(), f.Cache(flux.Retention{}),
		f.PublishWith((func(flux.Flux[int]) flux.Flux[int])(nil)),
	} {
		_, err := bad.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
	}
}

func BenchmarkPublish(b *testing.B) {
	for _, subscribers := range []int{8, 1000, 10_000} {
		b.Run(fmt.Sprint(subscribers, "subscribers"), func(b *testing.B) {
			hot := flux.Range(0, b.N).Publish().AutoConnect(subscribers)
			handles := make([]flux.Handle, subscribers)
			for i := range handles {
				handles[i] = hot.SubscribeFunc(b.Context(), func(int) {}, nil, nil)
			}
			for _, handle := range handles {
				require.NoError(b, handle.Wait())
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*subscribers), "ns/delivery")
		})
	}
}
