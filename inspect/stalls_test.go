package inspect_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A plant runs watched pipelines until its test ends.
type plant struct {
	*inspect.Inspector
	t        *testing.T
	ctx      context.Context
	running  sync.WaitGroup
	db, cpu  *schedulers.Pool
	payments *resilience.Bulkhead
}

func newPlant(t *testing.T) *plant {
	p := &plant{
		t: t, db: schedulers.NewBoundedElastic("db", 4, 100, schedulers.IdleTTL(0)), cpu: schedulers.NewParallel("cpu", 2),
		payments: resilience.NewBulkhead("payments", 3, 24*time.Hour),
	}
	p.Inspector = inspect.New(inspect.Guards(p.payments))
	p.ctx = p.Watch(t.Context())
	t.Cleanup(func() {
		p.running.Wait()
		p.Close()
	})
	return p
}

func inBubble[F any](t *testing.T, name string, fixture func(*testing.T) F, test func(*testing.T, F)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, fixture(t)) }) })
}

func inPlant(t *testing.T, name string, test func(*testing.T, *plant)) {
	inBubble(t, name, newPlant, test)
}

// run consumes f, and takes perElement over each element.
func (p *plant) run[T any](f flux.Flux[T], perElement time.Duration) {
	p.running.Go(func() {
		_ = f.ForEach(p.ctx, func(T) error { return pause(p.ctx, perElement) })
	})
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func call(d time.Duration) mono.Mono[int] {
	return mono.FromFunc(func(ctx context.Context) (int, error) { return 1, pause(ctx, d) })
}

func ids() flux.Flux[int] { return flux.Range(0, 1<<30) }

func (p *plant) slowConsumer(d time.Duration) {
	p.run(ids().Map(func(i int) int { return i }).PublishOn(p.cpu).Name("export"), d)
}

func (p *plant) fullScheduler(d time.Duration) {
	p.run(ids().FlatMap(func(int) mono.Mono[int] { return call(d).SubscribeOn(p.db).Name("query") }, 16).Name("reports"), 0)
}

func (p *plant) exhaustedBulkhead(d time.Duration) {
	p.run(ids().FlatMap(func(int) mono.Mono[int] {
		return call(d).SubscribeOn(schedulers.BoundedElastic()).Guard(p.payments).Retry(2)
	}, 8).Name("charge").PublishOn(p.cpu).Name("orders").Tag("region", "eu"), 0)
}

// unreadGroups has an endless first group, and reads none of the others until release is closed.
func (p *plant) unreadGroups(release <-chan struct{}) {
	p.run(flux.Range(0, 20_000).ConcatWith(flux.Never[int]()).GroupBy(func(i int) int { return i % 2 }).FlatMap(func(group flux.Group[int, int]) flux.Flux[int] {
		if group.Key == 0 {
			return group.Flux
		}
		return group.DelaySubscriptionUntil(flux.FromChan(release))
	}, 2).Name("groups"), 0)
}

// stuckFlow commits 10 of its 60 messages.
func (p *plant) stuckFlow() {
	flow := delivery.Committed(flux.Range(0, 60), func(context.Context, int) error { return nil }).
		MapAsyncUnordered(func(ctx context.Context, i int) (int, error) {
			return i, pause(ctx, map[int]time.Duration{10: time.Hour}[i])
		}, 4)
	p.running.Go(func() { _ = flow.Name("handle").Name("messages").ForEach(p.ctx, func(int) error { return nil }) })
}

// settled returns the only pipeline, after ten seconds of a bubble's time.
func (p *plant) settled() inspect.Pipeline {
	time.Sleep(10 * time.Second)
	require.Len(p.t, p.Report().Pipelines, 1)
	return p.Report().Pipelines[0]
}

func (p *plant) expect(title string, reason inspect.Reason) inspect.Pipeline {
	pipeline := p.settled()
	require.NotNil(p.t, pipeline.Bottleneck)
	assert.Equal(p.t, title, pipeline.Bottleneck.Title)
	assert.Equal(p.t, reason, pipeline.Bottleneck.Reason)
	return pipeline
}

func stage(t *testing.T, p inspect.Pipeline, operator string) inspect.Stage {
	for _, s := range p.Stages {
		if s.Operator == operator {
			return s
		}
	}
	require.Failf(t, "no such stage", "%s in %+v", operator, p.Stages)
	return inspect.Stage{}
}

func operators(p inspect.Pipeline) (names []string) {
	for _, s := range p.Stages {
		names = append(names, s.Operator)
	}
	return names
}

func TestPlantedStalls(t *testing.T) {
	// The odd microsecond keeps a sample from falling on the very instant of a hand-over.
	for pace, d := range map[string]time.Duration{"slow": 50*time.Millisecond + time.Microsecond, "stuck": time.Hour} {
		inPlant(t, pace+" consumer", func(t *testing.T, p *plant) {
			p.slowConsumer(d)
			pipeline := p.expect("Subscriber", inspect.NoDemand)
			assert.InDelta(t, 1/d.Seconds(), pipeline.Rate, 1)
			assert.Equal(t, d == time.Hour, pipeline.Silent > 5)
			assert.GreaterOrEqual(t, stage(t, pipeline, "PublishOn").Queue, int64(63))
			assert.Equal(t, "cpu", stage(t, pipeline, "Subscriber").Scheduler)
		})
		inPlant(t, pace+" scheduler", func(t *testing.T, p *plant) {
			p.fullScheduler(d)
			pipeline := p.expect(`SubscribeOn "query"`, inspect.Queued)
			assert.Equal(t, `Scheduler "db" is full: 4 of 4 running, 12 queued.`, pipeline.Bottleneck.Detail)
			assert.Equal(t, []string{`FlatMap has a concurrency of 16, above the cap of scheduler "db": only 4 can run there at once.`}, pipeline.Warnings)
			assert.EqualValues(t, 16, stage(t, pipeline, "FlatMap").InFlight)
			assert.EqualValues(t, 4, stage(t, pipeline, "FromFunc").InFlight)
			assert.Equal(t, inspect.Usage{Running: 4, Waiting: 12}, p.Report().Schedulers[0].History[5])
		})
		inPlant(t, pace+" bulkhead", func(t *testing.T, p *plant) {
			p.exhaustedBulkhead(d)
			pipeline := p.expect(`Guard "payments"`, inspect.WaitingForPermit)
			assert.Equal(t, `Guard "payments" has none free: 5 waiting here, 3 in progress.`, pipeline.Bottleneck.Detail)
			assert.Equal(t, []string{"Range", "FromFunc", "SubscribeOn", "Guard", "Retry", "FlatMap", "PublishOn", "Subscriber"}, operators(pipeline))
			assert.Equal(t, inspect.Usage{Running: 3, Waiting: 5}, p.Report().Guards[0].Usage)
		})
	}
}

func TestOtherBottlenecks(t *testing.T) {
	inPlant(t, "a silent source", func(_ *testing.T, p *plant) {
		p.run(flux.Never[int]().FlatMap(mono.Just[int], 4).PublishOn(p.cpu).Name("p"), 0)
		p.expect("Never", inspect.WaitingUpstream)
	})
	inPlant(t, "a slow source above quick calls", func(_ *testing.T, p *plant) {
		p.run(flux.Interval(100*time.Millisecond).FlatMap(func(int64) mono.Mono[int] {
			return call(150 * time.Millisecond).SubscribeOn(p.db)
		}, 4).Name("p"), 0)
		p.expect("Interval", inspect.WaitingUpstream)
	})
	inPlant(t, "a slow callback", func(_ *testing.T, p *plant) {
		p.run(ids().Map(func(i int) int { _ = pause(p.ctx, time.Second); return i }).Name("slow").Buffer(100).Name("p"), 0)
		p.expect(`Map "slow"`, inspect.Working)
	})
	inPlant(t, "slow calls", func(t *testing.T, p *plant) {
		p.run(ids().MapAsync(func(ctx context.Context, i int) (int, error) { return i, pause(ctx, time.Duration(i%4/3)*time.Hour) }, 8).Name("p"), 0)
		calls := stage(t, p.expect("MapAsync", inspect.Working), "MapAsync")
		assert.EqualValues(t, 2, calls.InFlight, "3 and 7")
		assert.EqualValues(t, 6, calls.Queue, "the results behind 3")
	})
	inPlant(t, "a PublishOn behind other work", func(t *testing.T, p *plant) {
		for range 4 {
			require.NoError(t, p.db.Schedule(func() { <-p.ctx.Done() }))
		}
		p.run(ids().PublishOn(p.db).Name("p"), 0)
		p.expect("PublishOn", inspect.Queued)
	})
	inPlant(t, "a subscriber that asks for no more", func(t *testing.T, p *plant) {
		ids().Filter(func(i int) bool { return i%2 == 0 }).Buffer(2).Name("p").Subscribe(p.ctx, asksFor[[]int](3))
		pipeline := p.expect("Subscriber", inspect.NoDemand)
		assert.Contains(t, pipeline.Bottleneck.Detail, "has not requested")
		assert.EqualValues(t, 11, stage(t, pipeline, "Range").Emitted)
		assert.Zero(t, stage(t, pipeline, "Range").Demand)
		assert.Zero(t, stage(t, pipeline, "Buffer").Queue)
	})
	inPlant(t, "a SubscribeOn outside", func(t *testing.T, p *plant) {
		p.run(ids().FlatMap(func(int) mono.Mono[int] { return call(time.Second) }, 4).SubscribeOn(p.db).Name("p"), 0)
		assert.Equal(t, []string{`SubscribeOn("db") is outside FlatMap, so its calls run one at a time, not 4. Move it onto the inner stream.`},
			p.expect("FromFunc", inspect.Working).Warnings)
	})
	inPlant(t, "a stream behind a bulkhead", func(t *testing.T, p *plant) {
		for range 5 {
			p.run(flux.Interval(time.Hour).Guard(p.payments).Name("p"), 0)
		}
		assert.Contains(t, p.expect(`Guard "payments"`, inspect.WaitingForPermit).Bottleneck.Detail, "2 waiting here, 3 in progress")
	})
	inPlant(t, "many subscriptions behind one bulkhead", func(t *testing.T, p *plant) {
		for range 50 {
			p.run(flux.From(call(time.Hour).Guard(p.payments).Name("request")), 0)
		}
		assert.Equal(t, 50, p.expect(`Guard "payments"`, inspect.WaitingForPermit).Active)
	})
}

func TestASuspectedStallOfGroups(t *testing.T) {
	inPlant(t, "lasts until they move", func(t *testing.T, p *plant) {
		release := make(chan struct{})
		p.unreadGroups(release)
		pipeline := p.settled()
		assert.Equal(t, inspect.Stalled, pipeline.Health)
		require.NotNil(t, pipeline.Suspicion)
		assert.Equal(t, "GroupBy", pipeline.Suspicion.Title)
		assert.Contains(t, pipeline.Suspicion.Detail, "nobody has subscribed to")
		close(release)
		pipeline = p.settled()
		assert.Nil(t, pipeline.Suspicion)
		assert.Equal(t, 1, pipeline.Active)
	})
}

func TestAFlowShowsItsLag(t *testing.T) {
	inPlant(t, "behind a message that is stuck", func(t *testing.T, p *plant) {
		p.stuckFlow()
		assert.Equal(t, new(int64(50)), p.settled().Lag)
	})
	inPlant(t, "and a stream has none", func(t *testing.T, p *plant) {
		p.slowConsumer(time.Second)
		assert.Nil(t, p.settled().Lag)
	})
}

func TestQueueDepth(t *testing.T) {
	threeThenSilence := flux.Concat[int](flux.Just(1, 1, 2), flux.Never[int]())
	inPlant(t, "counts a batch that is filling", func(t *testing.T, p *plant) {
		p.run(threeThenSilence.Buffer(2).Name("p"), 0)
		assert.EqualValues(t, 1, stage(t, p.settled(), "Buffer").Queue)
	})
	inPlant(t, "leaves out what was dropped", func(t *testing.T, p *plant) {
		p.run(threeThenSilence.Distinct(func(i int) int { return i }).Name("p"), 0)
		assert.Zero(t, p.settled().Stages[3].Queue)
	})
	inPlant(t, "counts the results of inner streams", func(t *testing.T, p *plant) {
		flux.Range(0, 3).FlatMap(func(int) flux.Flux[int] { return flux.Range(0, 4) }, 3).
			Filter(func(i int) bool { return i > 0 }).Name("p").Subscribe(p.ctx, asksFor[int](2))
		assert.EqualValues(t, 12-3, stage(t, p.settled(), "FlatMap").Queue)
	})
	inPlant(t, "does not guess", func(t *testing.T, p *plant) {
		p.run(threeThenSilence.ZipWith(ids(), func(a, b int) int { return a + b }).Name("p"), 0)
		assert.EqualValues(t, -1, p.settled().Stages[4].Queue)
	})
}

type asksFor[T any] int64

func (n asksFor[T]) OnSubscribe(s millrace.Subscription) { s.Request(int64(n)) }
func (asksFor[T]) OnNext(T)                              {}
func (asksFor[T]) OnError(error)                         {}
func (asksFor[T]) OnComplete()                           {}

func TestAFunctionThatHangsIsAStall(t *testing.T) {
	hang := func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() }
	release := func(context.Context, int) error { return nil }
	for name, stream := range map[string]flux.Flux[int]{
		"Using":        flux.From(mono.Using(hang, mono.Just[int], release)),
		"flux.Using":   flux.Using(hang, mono.Just[int], release),
		"Defer":        flux.From(mono.Defer(func(ctx context.Context) mono.Mono[int] { <-ctx.Done(); return mono.Empty[int]() })),
		"FromRunnable": flux.From(mono.FromRunnable(func(ctx context.Context) error { <-ctx.Done(); return nil }).ThenReturn(0)),
	} {
		synctest.Test(t, func(t *testing.T) {
			inspector := inspect.New()
			defer inspector.Close()
			go func() { _, _ = stream.Name("reserve").ToSlice(inspector.Watch(t.Context())) }()
			time.Sleep(8 * time.Second)
			assert.Equal(t, inspect.Stalled, inspector.Report().Pipelines[0].Health, name)
		})
	}
}

func TestAReleaseThatHangsIsAStall(t *testing.T) {
	acquire := func(context.Context) (int, error) { return 0, nil }
	release := func(context.Context, int) error { time.Sleep(time.Minute); return nil }
	for name, stream := range map[string]flux.Flux[int]{
		"Using":      flux.From(mono.Using(acquire, mono.Just[int], release)),
		"flux.Using": flux.Using(acquire, mono.Just[int], release),
	} {
		synctest.Test(t, func(t *testing.T) {
			inspector := inspect.New()
			defer inspector.Close()
			go func() { _, _ = stream.Name("reserve").ToSlice(inspector.Watch(t.Context())) }()
			time.Sleep(8 * time.Second)
			assert.Equal(t, inspect.Stalled, inspector.Report().Pipelines[0].Health, name)
			time.Sleep(time.Minute)
		})
	}
}

func TestASilentSourceInsideUsingIsOnlyQuiet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector := inspect.New()
		defer inspector.Close()
		silent := flux.Defer(func(context.Context) flux.Flux[int] { return flux.Never[int]() })
		flux.Using(func(context.Context) (int, error) { return 0, nil }, func(int) flux.Flux[int] { return silent },
			func(context.Context, int) error { return nil }).
			Name("feed").SubscribeFunc(inspector.Watch(t.Context()), nil, func(error) {}, nil)
		time.Sleep(8 * time.Second)
		assert.Equal(t, inspect.Quiet, inspector.Report().Pipelines[0].Health)
	})
}
