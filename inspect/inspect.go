// Package inspect shows running pipelines on a live page: what runs where, what
// is stuck, and why.
//
// Make an [Inspector], mount it on a server of yours, and subscribe with a
// context from [Inspector.Watch]. Each such subscription that has a Name in its
// chain is then on the page. Importing the package registers and starts nothing.
//
// The page is read-only and shows no elements or errors. It does show names and
// tags, and has no access control: serve it as you would net/http/pprof.
package inspect

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/resilience"
)

const (
	samplePeriod     = 199 * time.Millisecond // a prime, so as not to fall in step with a pipeline's timers
	samplesPerReport = 5
)

// An Inspector samples pipelines, and is the [net/http.Handler] of their page.
//
// It tracks up to 100 pipelines of 200 stages, with two minutes of history.
// Subscriptions with the same name and tags are summed, and leave only their counts.
type Inspector struct {
	monitor    insight.Monitor
	schedulers []insight.Scheduler
	guards     []resilience.Guard

	report  atomic.Pointer[Report]
	stop    context.CancelFunc
	sampler sync.WaitGroup
}

// An Option adjusts [New]. One that is given nil panics with millrace.ErrInvalidArgument.
type Option struct{ apply func(*Inspector) }

// A Scheduler is anything with this method, as those of package schedulers have:
//
//	Stats() schedulers.Stats
type Scheduler = insight.Scheduler

// Schedulers shows the given ones. Those that a watched pipeline runs on are
// shown anyway, unless they come from schedulers.FromExecutor or are your own.
func Schedulers(schedulers ...Scheduler) Option {
	for _, scheduler := range schedulers {
		fault.Check("Schedulers").NotNil("a scheduler", scheduler).Must()
	}
	return Option{func(in *Inspector) { in.schedulers = append(in.schedulers, schedulers...) }}
}

// Guards shows the given bulkheads, rate limits and breakers. Those that a watched
// pipeline has gone through are shown anyway.
func Guards(guards ...resilience.Guard) Option {
	for _, guard := range guards {
		fault.Check("Guards").NotNil("a guard", guard).Must()
	}
	return Option{func(in *Inspector) { in.guards = append(in.guards, guards...) }}
}

// New returns an Inspector, which samples on one goroutine until it is closed.
func New(options ...Option) *Inspector {
	in := new(Inspector)
	for _, option := range options {
		option.apply(in)
	}
	ctx, stop := context.WithCancel(context.Background())
	in.stop = stop
	record := &record{Inspector: in}
	record.sample(time.Now(), true)
	in.sampler.Go(func() {
		ticker := time.NewTicker(samplePeriod)
		defer ticker.Stop()
		for count := 1; ; count++ {
			select {
			case <-ticker.C:
				record.sample(time.Now(), count%samplesPerReport == 0)
			case <-ctx.Done():
				return
			}
		}
	})
	return in
}

// Watch returns a context whose named subscriptions are on the page.
func (in *Inspector) Watch(ctx context.Context) context.Context {
	return observe.With(ctx, &in.monitor, nil)
}

// Report returns what the page shows, which is renewed each second. Its slices
// are shared, so do not change them.
func (in *Inspector) Report() Report { return *in.report.Load() }

// Close stops the sampling. The last report stays.
func (in *Inspector) Close() {
	in.stop()
	in.sampler.Wait()
}
