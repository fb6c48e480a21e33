package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/millrace-go/millrace/internal/insight"
)

const (
	rateSeconds  = 2
	windowLength = rateSeconds*samplesPerReport + 1
	consumerID   = 0
)

// A trail is the recent past of one pipeline. One sample of a moving stream is
// chance, so the bottleneck is the one that most samples agree on.
type trail struct {
	window   []sample
	tallies  []tally // one for each report
	rates    []float64
	progress time.Time // when it last moved, or was idle
}

type sample struct {
	at         time.Time
	consumer   *insight.Stage
	bottleneck insight.Finding
}

// newTrail takes the time of a sample that did not have the pipeline yet.
func newTrail(absent time.Time) *trail { return &trail{tallies: []tally{{at: absent}}} }

func (t *trail) add(now time.Time, p insight.Pipeline) {
	s := sample{now, p.Consumer, insight.Bottleneck(p.Consumer)}
	if len(t.window) == 0 || p.Consumer.Active == 0 || s.movedSince(t.latest()) {
		t.progress = now
	}
	t.window = slide(t.window, s, windowLength)
}

// movedSince looks at the bottleneck and its inputs too, because a pipeline that collects,
// filters or skips can be hard at work and deliver nothing.
func (s sample) movedSince(earlier sample) bool {
	before, now := tallyOf(earlier.at, earlier.consumer), tallyOf(s.at, s.consumer)
	moved := span{before, now}
	sent := func(stage *insight.Stage) bool { return moved.of(stage.ID).emitted > 0 }
	own := moved.of(s.bottleneck.Stage.ID)
	return moved.of(consumerID) != counts{} || own.emitted+own.ended > 0 || slices.ContainsFunc(s.bottleneck.Stage.Inputs, sent)
}

func (t *trail) latest() sample { return t.window[len(t.window)-1] }

func (t *trail) last(seconds int) span {
	newest := len(t.tallies) - 1
	return span{t.tallies[max(0, newest-seconds)], t.tallies[newest]}
}

// typical returns the latest sample with the commonest bottleneck, and the share
// of the busy samples that have it.
func (t *trail) typical() (typical sample, share float64) {
	type verdict struct {
		stage  int
		reason Reason
	}
	typical = t.latest()
	votes, most, busy := map[verdict]int{}, 0, 0
	for _, s := range t.window {
		if s.bottleneck.Reason == Idle {
			continue
		}
		busy++
		v := verdict{s.bottleneck.Stage.ID, s.bottleneck.Reason}
		if votes[v]++; votes[v] >= most {
			typical, most = s, votes[v]
		}
	}
	return typical, float64(most) / float64(max(1, busy))
}

func (t *trail) report(p insight.Pipeline, guards []Limiter) Pipeline {
	t.tallies = slide(t.tallies, tallyOf(t.latest().at, p.Consumer), recentSeconds+1)
	typical, share := t.typical()
	now, titles := t.last(rateSeconds), titlesOf(p.Consumer)
	report := Pipeline{
		Name: p.Name, Tags: map[string]string{}, Truncated: p.Truncated,
		Active: p.Consumer.Active, Started: p.Consumer.Started, Failed: p.Consumer.Failed,
		Rate: now.perSecond(now.of(consumerID).emitted), FailRate: now.perSecond(now.of(consumerID).failed),
		Silent: t.latest().at.Sub(t.progress).Seconds(), Stages: t.stages(typical), Errors: t.origins(p.Consumer, titles),
	}
	for _, tag := range p.Tags {
		report.Tags[tag.Key] = tag.Value
	}
	for s := range p.Consumer.All() {
		if s.Guard != nil && !slices.Contains(report.Guards, s.GuardName()) {
			report.Guards = append(report.Guards, s.GuardName())
		}
		if s.Suspicion != "" {
			report.Suspicion = &Suspicion{s.ID, titles[s.ID], s.Suspicion}
		}
		if s.IsFlow {
			report.Lag = new(s.Lag)
		}
		if waiting, running := t.last(recentSeconds).timesOf(s.ID); len(running) > 0 {
			report.Calls = append(report.Calls, Calls{s.ID, quantilesOf(waiting), quantilesOf(running)})
		}
	}
	t.rates = slide(t.rates, report.Rate, historyLength)
	report.History = t.rates
	if found := typical.bottleneck; found.Reason != Idle {
		report.Bottleneck = &Bottleneck{found.Stage.ID, titles[found.Stage.ID], found.Reason, found.Detail, share}
	}
	for _, warning := range insight.Warnings(p.Consumer) {
		report.Warnings = append(report.Warnings, warning.Text)
	}
	report.Health = t.health(&report, guards)
	return report
}

func quantilesOf(times insight.Times) Quantiles {
	return Quantiles{times.Quantile(0.5).Seconds(), times.Quantile(0.99).Seconds()}
}

func (t *trail) stages(typical sample) (stages []Stage) {
	now, gauges := t.last(rateSeconds), byID(typical.consumer)
	var list func(s *insight.Stage, feeds int)
	list = func(s *insight.Stage, feeds int) {
		for _, input := range s.Inputs {
			list(input, s.ID)
		}
		stage := Stage{
			ID: s.ID, Feeds: feeds, Branch: s.Role != insight.Upstream,
			Operator: s.Operator, Label: cmp.Or(s.Label, s.GuardName()), Scheduler: s.Scheduler(), State: Idle,
			Emitted: s.Emitted, Failed: s.Failed, Raised: s.Raised, Buffer: s.Buffer, Concurrency: s.Concurrency, MakesCalls: s.Running != nil,
			Rate: now.perSecond(now.of(s.ID).emitted), ErrorRate: now.perSecond(now.of(s.ID).raised),
		}
		if then := gauges[s.ID]; then != nil {
			stage.setGauges(then)
		}
		if s.ID == typical.bottleneck.Stage.ID {
			stage.State = typical.bottleneck.Reason // its scheduler may have changed since
		}
		stages = append(stages, stage)
	}
	list(t.latest().consumer, -1)
	return stages
}

func (s *Stage) setGauges(from *insight.Stage) {
	s.State, s.Active, s.Demand = insight.Examine(from).Reason, from.Active, from.Owed()
	s.Queue, s.InFlight = from.Queue(), from.InFlight()
}

func byID(consumer *insight.Stage) map[int]*insight.Stage {
	stages := map[int]*insight.Stage{}
	for s := range consumer.All() {
		stages[s.ID] = s
	}
	return stages
}
