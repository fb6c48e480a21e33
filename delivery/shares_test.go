package delivery_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A topic is a log of numbers, whose remainders are their partitions.
type topic struct {
	partitions []partition
	resumed    chan struct{}
	flush      func()
	withdraw   chan func()
	alone      atomic.Bool
}

type partition struct {
	*topic
	read, pauses atomic.Int64
	withdrawn    atomic.Bool
}

func newTopic(partitions int) *topic {
	tp := &topic{partitions: make([]partition, partitions), resumed: make(chan struct{}, 1), withdraw: make(chan func(), 1)}
	for i := range tp.partitions {
		tp.partitions[i].topic = tp
	}
	return tp
}

func (tp *topic) source(messages flux.Flux[int]) flow.Source[int] {
	return flow.Source[int]{Publisher: messages, Log: tp}
}

func (tp *topic) Join(stages flow.Stages) {
	tp.flush = stages.Flush
	tp.withdraw <- stages.Withdraw
}
func (*topic) Awaited(int) bool                    { return false }
func (tp *topic) Withdrawn(n int) bool             { return tp.partitions[n%len(tp.partitions)].withdrawn.Load() }
func (*topic) Lag() int                            { return 0 }
func (tp *topic) PartitionOf(n int) flow.Partition { return &tp.partitions[n%len(tp.partitions)] }

func (p *partition) Alone() bool { return p.alone.Load() }
func (p *partition) Pause()      { p.pauses.Add(1) }

func (p *partition) Resume() {
	p.pauses.Add(-1)
	select {
	case p.resumed <- struct{}{}:
	default:
	}
}

// consume reads count numbers of each partition, in turns, and none of one that is paused.
func (tp *topic) consume(count int64) delivery.Flow[int] {
	size := len(tp.partitions)
	next := func(ctx context.Context, turn *int) (int, bool, error) {
		for {
			unread := false
			for range size {
				*turn = (*turn + 1) % size
				p := &tp.partitions[*turn]
				if p.read.Load() < count && p.pauses.Load() == 0 {
					return int(p.read.Add(1)-1)*size + *turn, true, nil
				}
				unread = unread || p.read.Load() < count
			}
			if !unread {
				return 0, false, nil
			}
			select {
			case <-tp.resumed:
			case <-ctx.Done():
				return 0, false, ctx.Err()
			}
		}
	}
	return delivery.From(tp.source(flux.Generate(0, next).SubscribeOn(schedulers.Goroutines())), func(int, error) {})
}

type call = func(context.Context, int) (int, error)

func sleeping(pause time.Duration) call {
	return func(_ context.Context, n int) (int, error) {
		time.Sleep(pause)
		return n, nil
	}
}

// holding returns a call that waits for release on the first of three partitions.
func holding(release <-chan struct{}, held *atomic.Int64) call {
	return func(_ context.Context, n int) (int, error) {
		if n%3 == 0 {
			held.Add(1)
			<-release
		}
		return n, nil
	}
}

func byKey(n int) int { return n % 60 }

func TestAStuckPartitionHoldsUpNoOther(t *testing.T) {
	type ints = delivery.Flow[int]
	const count = 60
	quick := sleeping(time.Millisecond)
	for before, above := range map[string]func(ints) ints{
		"first":           func(f ints) ints { return f },
		"after MapAsync":  func(f ints) ints { return f.MapAsync(quick, 32) },
		"after a keyed":   func(f ints) ints { return f.MapAsyncByKey(byKey, quick, 32) },
		"after PublishOn": func(f ints) ints { return f.PublishOn(schedulers.Parallel()) },
		"after ConcatMap": func(f ints) ints { return f.ConcatMap(mono.Just[int]) },
		"inside of a Using": func(f ints) ints {
			return delivery.Using(func(context.Context) (int, error) { return 0, nil }, func(int) ints { return f }, func(context.Context, int) error { return nil })
		},
	} {
		for name, stage := range map[string]func(ints, call) ints{
			"MapAsyncByKey":     func(f ints, fn call) ints { return f.MapAsyncByKey(byKey, fn, 8) },
			"MapAsyncUnordered": func(f ints, fn call) ints { return f.MapAsyncUnordered(fn, 8) },
			"FlatMap": func(f ints, fn call) ints {
				return f.FlatMap(func(n int) mono.Mono[int] { return mono.Just(n).SubscribeOn(schedulers.Goroutines()).TryMap(fn) }, 8)
			},
		} {
			t.Run(name+" "+before, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					var held, finished atomic.Int64
					tp, release := newTopic(3), make(chan struct{})
					time.AfterFunc(time.Hour, func() {
						defer close(release)
						assert.EqualValues(t, 2*count, finished.Load())
						assert.EqualValues(t, 6, held.Load())
						assert.Positive(t, tp.partitions[0].pauses.Load())
					})
					latest := map[int]int{}
					require.NoError(t, stage(above(tp.consume(count)), holding(release, &held)).BufferTimeout(50, time.Second).ForEach(t.Context(), func(batch []int) error {
						for _, n := range batch {
							assert.True(t, name != "MapAsyncByKey" || n >= latest[byKey(n)], "the order of a key")
							latest[byKey(n)] = n
						}
						finished.Add(int64(len(batch)))
						return nil
					}))
					assert.EqualValues(t, 3*count, finished.Load())
				})
			})
		}
	}
}

func TestANarrowStageDoesNotSlowAWideOneAboveIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		// Either stage alone would take 15 s.
		require.NoError(t, newTopic(3).consume(200).MapAsyncByKey(byKey, sleeping(time.Second), 40).
			MapAsyncByKey(byKey, sleeping(100*time.Millisecond), 4).ForEach(t.Context(), ignore))
		assert.Less(t, time.Since(began), 18*time.Second)
	})
}

func TestAPartitionThatIsLeftAloneGetsEverySlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var held atomic.Int64
		var running sync.WaitGroup
		tp, release := newTopic(3), make(chan struct{})
		running.Go(func() {
			assert.NoError(t, tp.consume(20).MapAsyncUnordered(holding(release, &held), 8).ForEach(t.Context(), ignore))
		})
		synctest.Wait()
		assert.EqualValues(t, 6, held.Load())
		tp.alone.Store(true)
		tp.flush()
		synctest.Wait()
		assert.EqualValues(t, 8, held.Load())
		close(release)
		running.Wait()
	})
}

func TestTheValuesOfOneMessageDoNotPileUpBehindAStuckPartition(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = delivery.DefaultWindow + 1000
		var held, made atomic.Int64
		release := make(chan struct{})
		time.AfterFunc(time.Hour, func() {
			defer close(release)
			assert.Less(t, made.Load(), int64(count))
		})
		require.NoError(t, newTopic(1).consume(1).ConcatMap(func(n int) flux.Flux[int] {
			return flux.Range(0, count).Map(func(int) int { made.Add(1); return n })
		}).MapAsyncUnordered(holding(release, &held), 8).ForEach(t.Context(), ignore))
		assert.EqualValues(t, count, held.Load())
	})
}
