package inspect

import (
	"time"

	"github.com/millrace-go/millrace/internal/insight"
)

const historyLength = 120

// A record is what the sampler remembers. Its maps are made anew from what
// still exists, so they hold nothing that has gone.
type record struct {
	*Inspector
	trails map[int64]*trail // by Pipeline.Serial
	usage  map[limiterKey][]Usage
}

type limiterKey struct{ kind, name string }

func (r *record) sample(now time.Time, publish bool) {
	pipelines, unlisted := r.monitor.Snapshot()
	trails := make(map[int64]*trail, len(pipelines))
	for _, p := range pipelines {
		t := r.trails[p.Serial]
		if t == nil {
			t = new(trail)
		}
		t.add(now, p)
		trails[p.Serial] = t
	}
	if r.trails = trails; !publish {
		return
	}
	report := &Report{Time: now, Unlisted: unlisted}
	for _, p := range pipelines {
		report.Pipelines = append(report.Pipelines, trails[p.Serial].report(p))
	}
	r.addLimiters(report, pipelines)
	r.report.Store(report)
}

func (r *record) addLimiters(report *Report, pipelines []insight.Pipeline) {
	usage := map[limiterKey][]Usage{}
	withHistory := func(l Limiter) Limiter {
		key := limiterKey{l.Kind, l.Name}
		l.History = slide(r.usage[key], l.Usage, historyLength)
		usage[key] = l.History
		return l
	}
	for _, s := range insight.Schedulers(pipelines, r.schedulers) {
		report.Schedulers = append(report.Schedulers, withHistory(Limiter{
			Name: s.Name, Kind: "scheduler", Capacity: s.MaxWorkers, Usage: Usage{s.Running, s.Queued, s.Rejected},
		}))
	}
	for _, guard := range r.guards {
		s := guard.Stats()
		report.Guards = append(report.Guards, withHistory(Limiter{
			Name: s.Name, Kind: s.Kind, State: s.State, Capacity: s.Permits, Usage: Usage{s.InUse, s.Waiting, s.Rejected},
		}))
	}
	r.usage = usage
}

// slide returns a copy of window that ends in latest, for a report may still hold the old one.
func slide[T any](window []T, latest T, length int) []T {
	kept := window[max(0, len(window)+1-length):]
	return append(append(make([]T, 0, len(kept)+1), kept...), latest)
}
