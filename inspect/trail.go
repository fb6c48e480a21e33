package inspect

import (
	"time"

	"github.com/millrace-go/millrace/internal/insight"
)

const windowLength = 2*samplesPerReport + 1

// A trail is the recent past of one pipeline. One sample of a moving stream is
// chance, so the bottleneck is the one that most samples agree on.
type trail struct {
	window   []sample
	rates    []float64
	progress time.Time // when it last delivered, or was idle
}

type sample struct {
	at         time.Time
	consumer   *insight.Stage
	bottleneck insight.Finding
}

func (t *trail) add(now time.Time, p insight.Pipeline) {
	if len(t.window) == 0 || p.Consumer.Active == 0 || p.Consumer.Emitted != t.latest().consumer.Emitted {
		t.progress = now
	}
	t.window = slide(t.window, sample{now, p.Consumer, insight.Bottleneck(p.Consumer)}, windowLength)
}

func (t *trail) latest() sample { return t.window[len(t.window)-1] }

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

func (t *trail) report(p insight.Pipeline) Pipeline {
	typical, share := t.typical()
	report := Pipeline{
		Name: p.Name, Tags: map[string]string{}, Truncated: p.Truncated,
		Active: p.Consumer.Active, Started: p.Consumer.Started, Failed: p.Consumer.Failed,
		Silent: t.latest().at.Sub(t.progress).Seconds(), Stages: t.stages(typical),
	}
	for _, tag := range p.Tags {
		report.Tags[tag.Key] = tag.Value
	}
	report.Rate = report.Stages[len(report.Stages)-1].Rate
	t.rates = slide(t.rates, report.Rate, historyLength)
	report.History = t.rates
	if found := typical.bottleneck; found.Reason != Idle {
		report.Bottleneck = &Bottleneck{found.Stage.ID, found.Stage.Title(), found.Reason, found.Detail, share}
	}
	for _, warning := range insight.Warnings(p.Consumer) {
		report.Warnings = append(report.Warnings, warning.Text)
	}
	return report
}

func (t *trail) stages(typical sample) (stages []Stage) {
	first, latest := t.window[0], t.latest()
	before, gauges, elapsed := byID(first.consumer), byID(typical.consumer), latest.at.Sub(first.at).Seconds()
	var list func(s *insight.Stage, feeds int)
	list = func(s *insight.Stage, feeds int) {
		for _, input := range s.Inputs {
			list(input, s.ID)
		}
		stage := Stage{
			ID: s.ID, Feeds: feeds, Branch: s.Role != insight.Upstream,
			Operator: s.Operator, Label: s.Label, Scheduler: s.Scheduler(), State: Idle,
			Emitted: s.Emitted, Failed: s.Failed, Buffer: s.Buffer, Concurrency: s.Concurrency,
		}
		if stage.Label == "" {
			stage.Label = s.Guard
		}
		if elapsed > 0 {
			stage.Rate = float64(s.Emitted-emitted(before[s.ID])) / elapsed
		}
		if then := gauges[s.ID]; then != nil {
			stage.setGauges(then)
		}
		if s.ID == typical.bottleneck.Stage.ID {
			stage.State = typical.bottleneck.Reason // its scheduler may have changed since
		}
		stages = append(stages, stage)
	}
	list(latest.consumer, -1)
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

func emitted(s *insight.Stage) int64 {
	if s == nil {
		return 0
	}
	return s.Emitted
}
