package inspect

import (
	"time"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/resilience"
)

const historyLength = 120

// A record is what the sampler remembers. Its maps are made anew from what
// still exists, so they hold nothing that has gone.
type record struct {
	*Inspector
	trails   map[int64]*trail // by Pipeline.Serial
	limiters map[limiterKey]Limiter
	reported time.Time
}

type limiterKey struct{ kind, name string }

func (r *record) sample(now time.Time, publish bool) {
	pipelines, unlisted := r.monitor.Snapshot()
	trails := make(map[int64]*trail, len(pipelines))
	for _, p := range pipelines {
		t := r.trails[p.Serial]
		if t == nil {
			t = newTrail(r.reported)
		}
		t.add(now, p)
		trails[p.Serial] = t
	}
	if r.trails = trails; !publish {
		return
	}
	report := &Report{Time: now, Unlisted: unlisted}
	r.addLimiters(report, pipelines)
	for _, p := range pipelines {
		report.Pipelines = append(report.Pipelines, trails[p.Serial].report(p, report.Guards))
	}
	r.reported = now
	r.report.Store(report)
}

func (r *record) addLimiters(report *Report, pipelines []insight.Pipeline) {
	limiters := map[limiterKey]Limiter{}
	withPast := func(l Limiter) Limiter {
		key := limiterKey{l.Kind, l.Name}
		l.follow(r.limiters[key], report.Time)
		limiters[key] = l
		return l
	}
	for _, s := range insight.Schedulers(pipelines, r.schedulers) {
		report.Schedulers = append(report.Schedulers, withPast(Limiter{
			Name: s.Name, Kind: "scheduler", Capacity: s.MaxWorkers, Usage: Usage{s.Running, s.Queued, s.Rejected},
		}))
	}
	for _, guard := range insight.Guards(pipelines, r.guards) {
		s := guard.Stats()
		report.Guards = append(report.Guards, withPast(Limiter{
			Name: s.Name, Kind: s.Kind, State: s.State, Capacity: s.Permits, Usage: Usage{s.InUse, s.Waiting, s.Rejected},
		}))
	}
	r.limiters = limiters
}

// follow completes l from what it was in the last report.
func (l *Limiter) follow(last Limiter, now time.Time) {
	l.History = slide(last.History, l.Usage, historyLength)
	l.Trouble = l.trouble()
	switch {
	case l.State != resilience.Closed || last.State == "":
	case last.State != resilience.Closed || l.Rejected > last.Rejected: // it may have been open between two reports
		l.Closed = now
	case now.Sub(last.Closed) < historyLength*time.Second:
		l.Closed = last.Closed
	}
}

// slide returns a copy of window that ends in latest, for a report may still hold the old one.
func slide[T any](window []T, latest T, length int) []T {
	kept := window[max(0, len(window)+1-length):]
	return append(append(make([]T, 0, len(kept)+1), kept...), latest)
}
