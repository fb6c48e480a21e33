package inspect_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

var errDown = errors.New("down")

// A gateway is a dependency that can be made slow, or made to fail.
type gateway struct {
	bulkhead *resilience.Bulkhead
	latency  atomic.Int64
	down     atomic.Bool
}

func newGateway(name string) *gateway {
	g := &gateway{bulkhead: resilience.NewBulkhead(name, 16, 200*time.Millisecond)}
	g.latency.Store(int64(30 * time.Millisecond))
	return g
}

// A shop has the routes of a service like examples/orders.
type shop struct {
	*plant
	calls                     *schedulers.Pool
	breaker                   *resilience.Breaker
	payment, email, sms, push *gateway
}

func newShop(t *testing.T) *shop {
	s := &shop{
		calls: schedulers.NewPerTask("gateways", 64, 1), breaker: resilience.NewBreaker("circuit", 5, 5*time.Second),
		payment: newGateway("payment"), email: newGateway("email"), sms: newGateway("sms"), push: newGateway("push"),
	}
	s.plant = newPlant(t)
	return s
}

func (s *shop) send(g *gateway) mono.Mono[int] {
	return mono.FromFunc(func(ctx context.Context) (int, error) {
		if err := pause(ctx, time.Duration(g.latency.Load())); err != nil || !g.down.Load() {
			return 1, err
		}
		return 0, errDown
	}).SubscribeOn(s.calls).Timeout(time.Second).Guard(g.bulkhead)
}

func (s *shop) find() mono.Mono[int] { return call(time.Millisecond).SubscribeOn(s.db) }

func (s *shop) get() mono.Mono[int] { return s.find().Name("get") }

func (s *shop) notify() mono.Mono[int] {
	return s.find().FlatMap(func(int) mono.Mono[int] { return s.send(s.email) }).Name("notify")
}

func (s *shop) pay() mono.Mono[int] {
	notices := flux.Just(s.email, s.sms, s.push).FlatMapSequential(func(g *gateway) mono.Mono[int] { return s.send(g).OnErrorReturn(0) }, 3)
	return s.find().FlatMap(func(int) mono.Mono[int] { return s.send(s.payment).Guard(s.breaker).OnErrorReturn(0) }).
		FlatMap(func(int) mono.Mono[int] { return notices.CollectList().Map(func(sent []int) int { return len(sent) }) }).Name("pay")
}

// serve calls each route so many times a second, and returns the report that it ends with.
func (s *shop) serve(perSecond, seconds int, routes ...mono.Mono[int]) inspect.Report {
	var requests sync.WaitGroup
	defer requests.Wait()
	for range perSecond * seconds {
		for _, route := range routes {
			requests.Go(func() { _, _ = route.Block(s.ctx) })
		}
		time.Sleep(time.Second/time.Duration(perSecond) + time.Microsecond)
	}
	return s.Report()
}

func (p *plant) after(d time.Duration) inspect.Report {
	time.Sleep(d)
	return p.Report()
}

func inShop(t *testing.T, name string, test func(*testing.T, *shop)) {
	inBubble(t, name, newShop, test)
}

func guard(t *testing.T, report inspect.Report, name string) inspect.Limiter {
	for _, l := range report.Guards {
		if l.Name == name {
			return l
		}
	}
	require.Failf(t, "no such guard", "%s in %+v", name, report.Guards)
	return inspect.Limiter{}
}

func TestErrors(t *testing.T) {
	inShop(t, "of a route that only fails", func(t *testing.T, s *shop) {
		s.email.down.Store(true)
		p := s.serve(20, 4, s.notify()).Pipelines[0]
		assert.Equal(t, inspect.Failing, p.Health)
		assert.InDelta(t, 20, p.FailRate, 1)
		require.Len(t, p.Errors, 1, "the stages that pass them on are not blamed")
		assert.Equal(t, `FromFunc above Guard "email"`, p.Errors[0].Title)
		assert.InDelta(t, 20, p.Errors[0].Rate, 1)
		assert.InDelta(t, 1, p.Errors[0].Share, 0.02)
	})
	inShop(t, "that a fallback hides", func(t *testing.T, s *shop) {
		s.email.down.Store(true)
		p := s.serve(20, 4, s.pay()).Pipelines[0]
		assert.Equal(t, inspect.Failing, p.Health)
		assert.Zero(t, p.Failed)
		require.Len(t, p.Errors, 1)
		assert.Equal(t, `FromFunc above Guard "email"`, p.Errors[0].Title)
		assert.InDelta(t, 1, p.Errors[0].Share, 0.02)
	})
	inShop(t, "that are rare", func(t *testing.T, s *shop) {
		s.serve(20, 5, s.notify())
		s.email.down.Store(true)
		s.serve(1, 1, s.notify())
		s.email.down.Store(false)
		p := s.serve(20, 2, s.notify()).Pipelines[0]
		assert.Equal(t, inspect.Flowing, p.Health)
		assert.EqualValues(t, 1, p.Errors[0].Errors)
	})
	inShop(t, "that are over", func(t *testing.T, s *shop) {
		s.email.down.Store(true)
		s.serve(20, 2, s.notify())
		s.email.down.Store(false)
		p := s.serve(20, 12, s.notify()).Pipelines[0]
		assert.Equal(t, inspect.Flowing, p.Health)
		assert.Empty(t, p.Errors)
		assert.EqualValues(t, 40, p.Failed)
		assert.Equal(t, inspect.Resting, s.after(12 * time.Second).Pipelines[0].Health)
	})
	inPlant(t, "that are retried, mapped and thrown again", func(t *testing.T, p *plant) {
		failing := mono.FromFunc(func(context.Context) (int, error) { return 0, errDown })
		p.run(flux.From(failing.Retry(2).OnErrorMap(func(error) error { return io.EOF }).OnErrorResume(mono.Error[int]).Name("p")), 0)
		origins := p.after(2 * time.Second).Pipelines[0].Errors
		require.Len(t, origins, 1)
		assert.Equal(t, "FromFunc", origins[0].Title)
		assert.EqualValues(t, 3, origins[0].Errors)
	})
	inPlant(t, "of one call in eight", func(t *testing.T, p *plant) {
		p.run(ids().MapAsync(func(ctx context.Context, i int) (int, error) {
			return i, cmp.Or(pause(ctx, time.Duration(1+i)*time.Millisecond), map[int]error{0: millrace.ErrSkip, 1: errDown}[i])
		}, 8).Name("p"), 0)
		assert.EqualValues(t, 1, stage(t, p.settled(), "MapAsync").Raised)
	})
	inPlant(t, "that a driver makes of a cancellation", func(t *testing.T, p *plant) {
		driver := mono.FromFunc(func(ctx context.Context) (int, error) {
			<-ctx.Done()
			return 0, errDown
		})
		_, _ = driver.SubscribeOn(p.db).Timeout(time.Second).Name("p").Block(p.ctx)
		origins := p.after(2 * time.Second).Pipelines[0].Errors
		require.Len(t, origins, 1)
		assert.Equal(t, "Timeout", origins[0].Title)
	})
	inPlant(t, "of a full scheduler", func(t *testing.T, p *plant) {
		for range 4 + 4*100 + 6 { // running, queued and refused
			p.run(flux.From(call(time.Hour).Map(func(i int) int { return i }).SubscribeOn(p.db).Name("p")), 0)
		}
		pipeline := p.after(2 * time.Second).Pipelines[0]
		assert.Equal(t, []string{"FromFunc", "Map", "SubscribeOn", "Subscriber"}, operators(pipeline))
		require.Len(t, pipeline.Errors, 1)
		assert.Equal(t, "SubscribeOn", pipeline.Errors[0].Title)
		assert.EqualValues(t, 6, pipeline.Errors[0].Errors)
	})
	inPlant(t, "of requests that outlast their deadline", func(t *testing.T, p *plant) {
		ctx, cancel := context.WithTimeout(p.ctx, time.Second)
		defer cancel()
		_, _ = call(time.Hour).Name("p").Block(ctx)
		assert.Equal(t, inspect.Failing, p.after(2 * time.Second).Pipelines[0].Health)
	})
	inPlant(t, "that end a long stream", func(t *testing.T, p *plant) {
		p.run(ids().TryMap(func(_ context.Context, i int) (int, error) { return i, map[int]error{1000: errDown}[i] }).Name("p"), 0)
		assert.Equal(t, inspect.Failing, p.after(2 * time.Second).Pipelines[0].Health)
	})
}

func TestInnerStreamsWithOtherGuardsAreOtherStages(t *testing.T) {
	raisedBy := func(p inspect.Pipeline) map[string]int64 {
		raised := map[string]int64{}
		for _, s := range p.Stages {
			if s.Operator == "Guard" {
				raised[s.Label] = s.Failed
			}
		}
		return raised
	}
	inShop(t, "in many requests", func(t *testing.T, s *shop) {
		s.sms.latency.Store(int64(2 * time.Second))
		s.serve(25, 2, s.pay())
		for range 5 {
			found := s.serve(25, 4, s.pay()).Pipelines[0].Bottleneck
			assert.Equal(t, `Guard "sms"`, found.Title)
			assert.Contains(t, found.Detail, "16 in progress")
		}
		assert.Equal(t, map[string]int64{"circuit": 0, "payment": 0, "email": 0, "sms": 550, "push": 0}, raisedBy(s.settled()))
	})
	inShop(t, "in one slot", func(t *testing.T, s *shop) {
		s.sms.down.Store(true)
		s.run(flux.Range(0, 90).FlatMap(func(i int) mono.Mono[int] {
			return s.send([]*gateway{s.email, s.sms, s.push}[i%3]).OnErrorReturn(0)
		}, 1).Name("p"), 0)
		p := s.settled()
		assert.Equal(t, map[string]int64{"email": 0, "sms": 30, "push": 0}, raisedBy(p))
		assert.Len(t, p.Stages, 3+3*5)
	})
}

func TestABreakerOpensAndCloses(t *testing.T) {
	inShop(t, "behind a fallback", func(t *testing.T, s *shop) {
		assert.Zero(t, guard(t, s.serve(20, 2, s.pay()), "circuit").Closed)
		s.payment.down.Store(true)
		report := s.serve(20, 3, s.pay(), s.get())
		assert.Equal(t, inspect.Flowing, report.Pipelines[0].Health)
		assert.Equal(t, inspect.CircuitOpen, report.Pipelines[1].Health)
		assert.Equal(t, "open", guard(t, report, "circuit").Trouble)

		s.payment.down.Store(false)
		report = s.serve(20, 15, s.pay())
		assert.Equal(t, inspect.Flowing, report.Pipelines[1].Health)
		assert.Empty(t, guard(t, report, "circuit").Trouble)
		assert.WithinDuration(t, report.Time.Add(-12*time.Second), guard(t, report, "circuit").Closed, 2*time.Second)
		assert.Zero(t, guard(t, s.after(2*time.Minute), "circuit").Closed)
	})
}

func TestWhatIsFlowing(t *testing.T) {
	inShop(t, "requests too short to be sampled", func(t *testing.T, s *shop) {
		s.serve(30, 1, s.get())
		for range 27 {
			assert.Equal(t, inspect.Flowing, s.serve(30, 1, s.get()).Pipelines[0].Health)
		}
	})
	inPlant(t, "a stream that collects", func(t *testing.T, p *plant) {
		p.run(flux.From(ids().MapAsync(func(ctx context.Context, i int) (int, error) { return i, pause(ctx, time.Second) }, 2).Count()).Name("p"), 0)
		assert.Equal(t, inspect.Flowing, p.settled().Health)
	})
	inPlant(t, "not a stuck subscriber below a source that drops", func(t *testing.T, p *plant) {
		p.run(flux.Interval(time.Millisecond).OnBackpressureLatest().PublishOn(p.cpu).Name("p"), time.Hour)
		assert.Equal(t, inspect.Stalled, p.settled().Health)
	})
	inPlant(t, "not a silent source", func(t *testing.T, p *plant) {
		p.run(flux.Never[int]().Name("p"), 0)
		assert.Equal(t, inspect.Quiet, p.settled().Health)
	})
}

func TestAVerdictNamesOneStage(t *testing.T) {
	inPlant(t, "by its row, if nothing else tells it apart", func(_ *testing.T, p *plant) {
		p.run(flux.Concat[int](call(0), call(time.Hour)).Name("p"), 0)
		p.expect("FromFunc in row 2", inspect.Working)
	})
	inPlant(t, "by its scheduler", func(_ *testing.T, p *plant) {
		p.run(flux.Concat[int](call(0), call(time.Hour).SubscribeOn(p.db)).Name("p"), 0)
		p.expect(`FromFunc on "db"`, inspect.Working)
	})
}

func TestFailuresThatAHandlerTakesAreErrors(t *testing.T) {
	fail := func(ctx context.Context, _ int) (int, error) {
		return 0, cmp.Or(pause(ctx, 70*time.Millisecond), errors.New("down"))
	}
	bury := func(context.Context, int, error) error { return nil }
	messages := delivery.From(ids(), func(int, error) {}, delivery.OnFailure(bury))
	runFlow := func(p *plant, f delivery.Flow[int], consume func(int) error) {
		p.running.Go(func() { _ = f.Name("p").ForEach(p.ctx, consume) })
	}
	for title, start := range map[string]func(*plant){
		"MapAsync": func(p *plant) { p.run(ids().MapAsync(flux.DeadLetter(fail, bury), 4).Name("p"), 0) },
		"TryMap":   func(p *plant) { p.run(ids().TryMap(flux.DeadLetter(fail, bury)).Name("p"), 0) },
		"MapAsyncUnordered": func(p *plant) {
			runFlow(p, messages.MapAsyncUnordered(fail, 4), func(int) error { return nil })
		},
		"Subscriber": func(p *plant) {
			runFlow(p, messages, func(i int) error { _, err := fail(p.ctx, i); return err })
		},
	} {
		inPlant(t, title, func(t *testing.T, p *plant) {
			start(p)
			pipeline := p.settled()
			assert.Equal(t, inspect.Failing, pipeline.Health)
			require.Len(t, pipeline.Errors, 1)
			assert.Equal(t, title, pipeline.Errors[0].Title)
			assert.InDelta(t, 1, pipeline.Errors[0].Share, 0.02)
		})
	}
}

func TestGroupsAreNotBlamedForTheirSourceOrTheirReaders(t *testing.T) {
	type group = flux.Group[int, int]
	key := func(i int) int { return i % 3 }
	slowForOneKey := func(ctx context.Context, i int) (int, error) {
		return i, pause(ctx, map[int]time.Duration{0: 300 * time.Millisecond}[key(i)])
	}
	for _, slots := range []int{3, 8} {
		for title, read := range map[string]func(group) flux.Flux[int]{
			`MapAsync "slow"`: func(g group) flux.Flux[int] { return g.MapAsync(slowForOneKey, 1).Name("slow") },
			`TryMap "slow"`:   func(g group) flux.Flux[int] { return g.TryMap(slowForOneKey).Name("slow") },
		} {
			inPlant(t, title, func(_ *testing.T, p *plant) {
				p.run(ids().GroupBy(key).FlatMap(read, slots).Name("p"), 0)
				p.expect(title, inspect.Working)
			})
		}
		inPlant(t, "the source", func(_ *testing.T, p *plant) {
			seconds := flux.Interval(700 * time.Millisecond).Map(func(i int64) int { return int(i) })
			p.run(seconds.GroupBy(key).FlatMap(func(g group) flux.Flux[int] { return g.Flux }, slots).Name("p"), 0)
			p.expect("Interval", inspect.WaitingUpstream)
		})
	}
}

func TestCallsThatGiveNothingAreNoStall(t *testing.T) {
	inPlant(t, "in FlatMap", func(t *testing.T, p *plant) {
		p.run(ids().FlatMap(func(int) mono.Mono[int] {
			return call(70 * time.Millisecond).SubscribeOn(schedulers.Goroutines()).Filter(func(int) bool { return false })
		}, 4).Name("p"), 0)
		assert.Equal(t, inspect.Flowing, p.settled().Health)
	})
	inPlant(t, "when they fail", func(t *testing.T, p *plant) {
		p.run(ids().FlatMap(func(int) mono.Mono[int] {
			return mono.Go(func(ctx context.Context) (int, error) {
				return 0, cmp.Or(pause(ctx, 70*time.Millisecond), errors.New("down"))
			}).OnErrorComplete()
		}, 4).Name("p"), 0)
		assert.Equal(t, inspect.Failing, p.settled().Health)
	})
}

func TestAnErrorThatFailsAFlowCountsOnce(t *testing.T) {
	inPlant(t, "in an inner stream", func(t *testing.T, p *plant) {
		fail := mono.FromFunc(func(context.Context) (int, error) { return 0, errors.New("down") })
		messages := delivery.From(ids(), func(int, error) {}).ConcatMap(func(int) mono.Mono[int] { return fail })
		require.Error(t, messages.Name("p").ForEach(p.ctx, func(int) error { return nil }))
		origins := p.after(2 * time.Second).Pipelines[0].Errors
		require.Len(t, origins, 1)
		assert.Equal(t, "FromFunc", origins[0].Title)
	})
}
