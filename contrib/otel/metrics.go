package otel

import (
	"context"
	"sync"

	"go.opentelemetry.io/otel/metric"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// A collector reads a Monitor, and the schedulers and guards, whenever the SDK collects.
type collector struct {
	*config
	monitor             *insight.Monitor
	pipeline, stage     readings[*insight.Stage]
	scheduler           readings[schedulers.Stats]
	guard               readings[resilience.Stats]
	bottleneck, leftOut readings[int64]

	mu       sync.Mutex
	counted  map[int64]totals // by Pipeline.Serial
	limiters totals
}

func registerMetrics(config *config, meter metric.Meter, monitor *insight.Monitor) (metric.Registration, error) {
	in, itself := &instruments{meter: meter}, func(n int64) int64 { return n }
	c := &collector{
		config: config, monitor: monitor, counted: map[int64]totals{}, limiters: totals{},
		pipeline: in.ofPipeline(), stage: in.ofStage(), scheduler: in.ofScheduler(), guard: in.ofGuard(),
		bottleneck: readings[int64]{in.gauge("pipeline.bottleneck", "1 for the stage that the pipeline waits for, with the reason.", itself)},
		leftOut:    readings[int64]{in.counter("unlisted", "{subscription}", "Subscriptions left out because 100 other pipelines were running.", itself)},
	}
	if in.err != nil {
		return nil, in.err
	}
	monitor.OnEvict = c.evicted
	return meter.RegisterCallback(c.collect, in.gauges...)
}

func (c *collector) collect(ctx context.Context, observer metric.Observer) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	pipelines, unlisted := c.monitor.Snapshot()
	for _, p := range pipelines {
		c.read(ctx, observer, p)
	}
	to := sink{ctx, observer, c.limiters}
	c.leftOut.report(to, unlisted)
	for _, stats := range insight.Schedulers(pipelines, c.schedulers) {
		c.scheduler.report(to, stats, schedulerKey.String(valid(stats.Name)))
	}
	for _, guard := range insight.Guards(pipelines, c.guards) {
		stats := guard.Stats()
		c.guard.report(to, stats, guardKey.String(valid(stats.Name)), guardKindKey.String(stats.Kind))
	}
	return nil
}

// evicted counts what a pipeline has done since the last collection, which would otherwise be lost.
func (c *collector) evicted(p insight.Pipeline) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.read(context.Background(), nil, p)
	delete(c.counted, p.Serial)
}

func (c *collector) read(ctx context.Context, observer metric.Observer, p insight.Pipeline) {
	if c.counted[p.Serial] == nil {
		c.counted[p.Serial] = totals{}
	}
	to := sink{ctx, observer, c.counted[p.Serial]}
	c.pipeline.report(to, p.Consumer, pipelineAttributes(p.Identity)...)
	for stage := range p.Consumer.All() {
		if stage != p.Consumer {
			c.stage.report(to, stage, stageAttributes(p.Identity, stage)...)
		}
	}
	if found := insight.Bottleneck(p.Consumer); found.Reason != insight.Idle {
		c.bottleneck.report(to, 1, append(stageAttributes(p.Identity, found.Stage), reasonKey.String(string(found.Reason)))...)
	}
}

func (in *instruments) ofPipeline() readings[*insight.Stage] {
	type consumer = *insight.Stage
	return readings[consumer]{
		in.gauge("pipeline.active", "Subscriptions that are running.", func(c consumer) int { return c.Active }),
		in.counter("pipeline.elements", "{element}", "Elements that reached a subscriber.", func(c consumer) int64 { return c.Emitted }),
	}
}

func (in *instruments) ofStage() readings[*insight.Stage] {
	type stage = *insight.Stage
	return readings[stage]{
		in.counter("stage.elements", "{element}", "Elements sent.", func(s stage) int64 { return s.Emitted }),
		in.counter("stage.errors", "{error}", "Errors that arose in the stage.", func(s stage) int64 { return s.Raised }),
		in.gauge("stage.queue", "Elements that came in and have not left; -1 is unknown.", stage.Queue),
		in.gauge("stage.in_flight", "Calls and inner streams that are running.", stage.InFlight),
		in.gauge("stage.demand", "Elements requested and not sent; -1 is unbounded.", stage.Owed),
	}
}

func (in *instruments) ofScheduler() readings[schedulers.Stats] {
	type stats = schedulers.Stats
	return readings[stats]{
		in.gauge("scheduler.capacity", "The cap on running tasks; 0 is none.", func(s stats) int { return s.MaxWorkers }),
		in.gauge("scheduler.running", "Tasks that hold a slot.", func(s stats) int { return s.Running }),
		in.gauge("scheduler.queued", "Tasks that wait for a slot.", func(s stats) int { return s.Queued }),
		in.counter("scheduler.completed", "{task}", "Tasks that have returned.", func(s stats) int64 { return s.Completed }),
		in.counter("scheduler.rejected", "{task}", "Tasks that were refused.", func(s stats) int64 { return s.Rejected }),
		in.counter("scheduler.queue_time", "s", "Time that tasks have waited for a slot.", func(s stats) float64 { return s.QueueTime.Seconds() }),
	}
}

func (in *instruments) ofGuard() readings[resilience.Stats] {
	type stats = resilience.Stats
	return readings[stats]{
		in.gauge("guard.permits", "A bulkhead's permits, or a rate limit's burst.", func(s stats) int { return s.Permits }),
		in.gauge("guard.in_use", "Calls that were admitted and have not returned.", func(s stats) int { return s.InUse }),
		in.gauge("guard.waiting", "Callers that wait for their turn.", func(s stats) int { return s.Waiting }),
		in.counter("guard.admitted", "{call}", "Calls that were admitted.", func(s stats) int64 { return s.Admitted }),
		in.counter("guard.rejected", "{call}", "Calls that were refused.", func(s stats) int64 { return s.Rejected }),
		in.gauge("guard.open", "1 if a breaker is open or half-open.", func(s stats) int {
			if s.State == "" || s.State == resilience.Closed {
				return 0
			}
			return 1
		}),
	}
}
