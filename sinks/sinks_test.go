package sinks_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestManyProducersLoseNothingAndKeepTheirOrder(t *testing.T) {
	const producers, each = 8, 500
	sink := sinks.NewMulticast[int](sinks.Buffer(4))
	var direct, hopped []int
	first := sink.Flux().SubscribeFunc(t.Context(), func(n int) { direct = append(direct, n) }, nil, nil)
	second := sink.Flux().PublishOn(schedulers.Parallel()).SubscribeFunc(t.Context(), func(n int) { hopped = append(hopped, n) }, nil, nil)
	var group sync.WaitGroup
	for p := range producers {
		group.Go(func() {
			for i := range each {
				assert.NoError(t, sink.Emit(t.Context(), p*each+i))
			}
		})
	}
	group.Wait()
	require.NoError(t, errors.Join(sink.Complete(), first.Wait(), second.Wait()))
	require.Len(t, direct, producers*each)
	assert.Equal(t, direct, hopped)
	var seen [producers]int
	for _, n := range direct {
		require.Equal(t, seen[n/each], n%each)
		seen[n/each]++
	}
}

func TestTryEmitIsTruthfulWhileTheSinkEnds(t *testing.T) {
	for range 100 {
		sink := sinks.NewUnicast[int](sinks.Buffer(2))
		var accepted, delivered atomic.Int32
		handle := sink.Flux().SubscribeFunc(t.Context(), func(int) { delivered.Add(1) }, nil, nil)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				for n := range 50 {
					if sink.TryEmit(n) == nil {
						accepted.Add(1)
					}
				}
				_ = sink.Complete()
			})
		}
		group.Wait()
		require.NoError(t, handle.Wait())
		require.Equal(t, accepted.Load(), delivered.Load())
	}
}

func TestSinkStaysOpenAndKeepsWhatItsLastSubscriberLeft(t *testing.T) {
	for _, sink := range []*sinks.Many[int]{sinks.NewUnicast[int](), sinks.NewMulticast[int]()} {
		for round := range 50 {
			require.NoError(t, errors.Join(sink.TryEmit(2*round), sink.TryEmit(2*round+1)))
			got, err := sink.Flux().Take(1).ToSlice(t.Context())
			require.NoError(t, err)
			require.Equal(t, []int{round}, got)
		}
	}
}

func TestEmitWaitsForRoomItsContextOrTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := sinks.NewMulticast[int](sinks.Buffer(1))
		require.NoError(t, sink.Emit(t.Context(), 1))
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.ErrorIs(t, sink.Emit(ctx, 2), context.DeadlineExceeded)
		time.AfterFunc(time.Second, func() { _ = sink.Complete() })
		assert.ErrorIs(t, sink.Emit(t.Context(), 3), sinks.ErrClosed)
		got, err := sink.Flux().ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{1}, got)
	})
}

func TestABlockedSubscriberThatMayLoseElementsStallsNobody(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink, release := sinks.NewMulticast[int](sinks.Buffer(1)), make(chan struct{})
		var dropping, cutOff []int
		blocked := func(got *[]int) func(int) { return func(n int) { <-release; *got = append(*got, n) } }
		var dropped int64
		steady := 0
		sink.Flux().SubscribeFunc(t.Context(), func(int) { steady++ }, nil, nil)
		drop := sink.Flux(sinks.Drop(2, func(n int64) { dropped = n })).SubscribeFunc(t.Context(), blocked(&dropping), nil, nil)
		disconnect := sink.Flux(sinks.Disconnect(2)).SubscribeFunc(t.Context(), blocked(&cutOff), func(error) {}, nil)
		for n := range 10 {
			require.NoError(t, sink.TryEmit(n))
			synctest.Wait()
		}
		assert.Equal(t, 10, steady)
		assert.EqualValues(t, 7, dropped)
		close(release)
		require.NoError(t, errors.Join(sink.Complete(), drop.Wait()))
		assert.ErrorIs(t, disconnect.Wait(), millrace.ErrOverflow)
		assert.Equal(t, []int{0, 1, 2}, dropping)
		assert.Equal(t, []int{0, 1, 2}, cutOff)
	})
}

func TestASubscriberMayEmit(t *testing.T) {
	sink, last := sinks.NewUnicast[int](), 0
	handle := sink.Flux().Take(1000).SubscribeFunc(t.Context(), func(n int) {
		last = n
		assert.NoError(t, sink.Emit(t.Context(), n+1))
	}, nil, nil)
	require.NoError(t, errors.Join(sink.TryEmit(1), handle.Wait()))
	assert.Equal(t, 1000, last)
}

func TestAGoexitInASubscriberEndsTheSinkForAll(t *testing.T) {
	sink := sinks.NewMulticast[int]()
	sink.Flux().SubscribeFunc(t.Context(), func(int) { runtime.Goexit() }, func(error) {}, nil)
	other := sink.Flux().SubscribeFunc(t.Context(), nil, func(error) {}, nil)
	go func() { _ = sink.TryEmit(1) }()
	var panicked *millrace.PanicError
	assert.ErrorAs(t, other.Wait(), &panicked)
	assert.ErrorIs(t, sink.TryEmit(2), sinks.ErrClosed)
}

func TestReplayForgetsWhatHasExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := sinks.NewReplay[int](sinks.Everything, sinks.TTL(2500*time.Millisecond))
		for n := range 5 {
			require.NoError(t, sink.TryEmit(n))
			time.Sleep(time.Second)
		}
		require.NoError(t, sink.Complete())
		got, err := sink.Flux().ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int{3, 4}, got)
	})
}

func TestSinksRefuseBadArguments(t *testing.T) {
	assert.PanicsWithError(t, "millrace: invalid argument: NewUnicast: Buffer is 0, want at least 1", func() { sinks.NewUnicast[int](sinks.Buffer(0)) })
	assert.Panics(t, func() { sinks.NewReplay[int](0) })
	assert.Panics(t, func() { sinks.NewMulticast[int](sinks.TTL(time.Second)) })
	assert.ErrorIs(t, sinks.NewOne[int]().Error(nil), millrace.ErrInvalidArgument)
	_, err := sinks.NewMulticast[int]().Flux(sinks.Drop(0, nil)).ToSlice(t.Context())
	assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
}

func BenchmarkEmit(b *testing.B) {
	sink := sinks.NewMulticast[int]()
	sink.Flux().SubscribeFunc(context.Background(), func(int) {}, nil, nil)
	for b.Loop() {
		if err := sink.Emit(context.Background(), 1); err != nil {
			b.Fatal(err)
		}
	}
}

func TestRequireSubscriberRefusesWhileNobodyListens(t *testing.T) {
	sink, boom := sinks.NewMulticast[int](sinks.RequireSubscriber()), errors.New("boom")
	assert.ErrorIs(t, sink.TryEmit(1), sinks.ErrNoSubscribers)
	var got []int
	handle := sink.Flux(sinks.Wait()).SubscribeFunc(t.Context(), func(n int) { got = append(got, n) }, func(error) {}, nil)
	assert.Equal(t, 1, sink.Subscribers())
	require.NoError(t, errors.Join(sink.TryEmit(2), sink.Error(boom)))
	assert.ErrorIs(t, handle.Wait(), boom)
	assert.Equal(t, []int{2}, got)
	assert.Zero(t, sink.Subscribers())
}

func TestOneHasOneWinner(t *testing.T) {
	for range 200 {
		one, boom := sinks.NewOne[int](), errors.New("boom")
		var emitted, completed, failed error
		var rivals sync.WaitGroup
		rivals.Go(func() { emitted = one.TryEmit(7) })
		rivals.Go(func() { completed = one.Complete() })
		rivals.Go(func() { failed = one.Error(boom) })
		got, err := one.Mono().Block(t.Context())
		rivals.Wait()
		require.Equal(t, emitted == nil, err == nil && got == 7)
		require.Equal(t, completed == nil, errors.Is(err, millrace.ErrEmpty))
		require.Equal(t, failed == nil, errors.Is(err, boom))
	}
}

func TestABacklogDoesNotCountAgainstAFirstSubscriber(t *testing.T) {
	for _, policy := range []sinks.Policy{sinks.Disconnect(4), sinks.Drop(4, nil)} {
		synctest.Test(t, func(t *testing.T) {
			sink := sinks.NewMulticast[int]()
			for i := range 100 {
				require.NoError(t, sink.TryEmit(i))
			}
			got, err := sink.Flux(policy).TakeFor(time.Second).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Len(t, got, 100)
		})
	}
}
