package otel

import (
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// A reading is one instrument, and how to get its value from an S.
type reading[S any] struct {
	instrument metric.Float64Observable
	read       func(S) float64
}

type readings[S any] []reading[S]

func (rs readings[S]) observe(o metric.Observer, subject S, attributes ...attribute.KeyValue) {
	option := metric.WithAttributes(attributes...)
	for _, r := range rs {
		o.ObserveFloat64(r.instrument, r.read(subject), option)
	}
}

// instruments makes them, and keeps what has to be registered or reported.
type instruments struct {
	meter metric.Meter
	all   []metric.Observable
	err   error
}

func (in *instruments) keep(instrument metric.Float64Observable, err error) metric.Float64Observable {
	in.all, in.err = append(in.all, instrument), errors.Join(in.err, err)
	return instrument
}

func (in *instruments) gauge[S any, N int | int64](name, description string, read func(S) N) reading[S] {
	instrument := in.keep(in.meter.Float64ObservableGauge("millrace."+name, metric.WithDescription(description)))
	return reading[S]{instrument, func(s S) float64 { return float64(read(s)) }}
}

func (in *instruments) counter[S any, N int64 | float64](name, unit, description string, read func(S) N) reading[S] {
	instrument := in.keep(in.meter.Float64ObservableCounter("millrace."+name, metric.WithUnit(unit), metric.WithDescription(description)))
	return reading[S]{instrument, func(s S) float64 { return float64(read(s)) }}
}

func registerMetrics(c *config, meter metric.Meter, monitor *insight.Monitor) (metric.Registration, error) {
	in := &instruments{meter: meter}
	ofPipeline, ofStage, ofScheduler, ofGuard := in.ofPipeline(), in.ofStage(), in.ofScheduler(), in.ofGuard()
	bottleneck := readings[int]{in.gauge("pipeline.bottleneck", "1 for the stage that the pipeline waits for, with the reason.", func(n int) int { return n })}
	unlisted := readings[int64]{in.counter("unlisted", "{subscription}", "Subscriptions left out because 100 other pipelines were running.", func(n int64) int64 { return n })}
	if in.err != nil {
		return nil, in.err
	}
	return meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		pipelines, leftOut := monitor.Snapshot()
		unlisted.observe(o, leftOut)
		for _, p := range pipelines {
			ofPipeline.observe(o, p.Consumer, pipelineAttributes(p.Identity)...)
			for stage := range p.Consumer.All() {
				if stage != p.Consumer {
					ofStage.observe(o, stage, stageAttributes(p.Identity, stage)...)
				}
			}
			if found := insight.Bottleneck(p.Consumer); found.Reason != insight.Idle {
				bottleneck.observe(o, 1, append(stageAttributes(p.Identity, found.Stage), reasonKey.String(string(found.Reason)))...)
			}
		}
		for _, stats := range insight.Schedulers(pipelines, c.schedulers) {
			ofScheduler.observe(o, stats, schedulerKey.String(valid(stats.Name)))
		}
		for _, guard := range c.guards {
			stats := guard.Stats()
			ofGuard.observe(o, stats, guardKey.String(valid(stats.Name)), guardKindKey.String(stats.Kind))
		}
		return nil
	}, in.all...)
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
		in.counter("stage.errors", "{error}", "Streams that ended there with an error.", func(s stage) int64 { return s.Failed }),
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
			if s.State == "" || s.State == "closed" {
				return 0
			}
			return 1
		}),
	}
}
