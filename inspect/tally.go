package inspect

import (
	"time"

	"github.com/millrace-go/millrace/internal/insight"
)

// A tally is the totals of a pipeline's stages at one time, by ID. A stage that it
// lacks had counted nothing yet.
type tally struct {
	at     time.Time
	stages map[int]counts
	times  map[int]callTimes
}

type callTimes struct{ waiting, running insight.Times }

type counts struct{ emitted, ended, failed, raised int64 }

func tallyOf(at time.Time, consumer *insight.Stage) tally {
	t := tally{at, map[int]counts{}, map[int]callTimes{}}
	for s := range consumer.All() {
		t.stages[s.ID] = counts{s.Emitted, s.Started - int64(s.Active), s.Failed, s.Raised}
		if s.Running != nil {
			t.times[s.ID] = callTimes{s.Waiting, s.Running}
		}
	}
	return t
}

// A span is what was counted between two tallies.
type span struct{ from, to tally }

func (s span) of(stage int) counts {
	from, to := s.from.stages[stage], s.to.stages[stage]
	return counts{to.emitted - from.emitted, to.ended - from.ended, to.failed - from.failed, to.raised - from.raised}
}

func (s span) timesOf(stage int) (waiting, running insight.Times) {
	from, to := s.from.times[stage], s.to.times[stage]
	return to.waiting.Since(from.waiting), to.running.Since(from.running)
}

func (s span) perSecond(n int64) float64 { return float64(n) / s.to.at.Sub(s.from.at).Seconds() }

// errorShare returns the part of a stage's results that were errors of its own. A
// result is an element or, where streams are shorter than that, a whole stream.
func (c counts) errorShare() float64 {
	return float64(c.raised) / float64(max(1, c.ended, c.emitted+c.raised))
}
