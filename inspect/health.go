package inspect

import (
	"cmp"
	"slices"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/resilience"
)

const (
	recentSeconds = 10  // how long errors and refusals count for
	stallSeconds  = 5   // of silence
	failingShare  = 0.1 // of results
)

// health judges p, which is complete otherwise.
func (t *trail) health(p *Pipeline, guards []Limiter) Health {
	recent := t.last(recentSeconds).of(consumerID)
	silent := p.Bottleneck != nil && p.Silent >= stallSeconds
	switch {
	case silent && p.Bottleneck.Reason != WaitingUpstream, p.Suspicion != nil:
		return Stalled
	case slices.ContainsFunc(guards, t.isCutOffBy):
		return CircuitOpen
	case len(p.Errors) > 0 && p.Errors[0].Share >= failingShare,
		recent.failed > 0 && float64(recent.failed) >= failingShare*float64(recent.ended):
		return Failing
	case t.isHeldBack():
		return HeldBack
	case silent:
		return Quiet
	case p.Active > 0 || recent != counts{}:
		return Flowing
	}
	return Resting
}

// isCutOffBy counts a half-open breaker only while it refuses calls, because one
// that nobody calls stays half-open for ever.
func (t *trail) isCutOffBy(guard Limiter) bool {
	recent := t.last(recentSeconds)
	for s := range t.latest().consumer.All() {
		if s.GuardName() == guard.Name && (guard.State == resilience.Open || guard.State == resilience.HalfOpen && recent.of(s.ID).raised > 0) {
			return true
		}
	}
	return false
}

// isHeldBack asks for most of all the samples: among short subscriptions, the one
// sample that catches a wait is chance.
func (t *trail) isHeldBack() bool {
	held := 0
	for _, s := range t.window {
		if reason := s.bottleneck.Reason; reason == Queued || reason == WaitingForPermit || reason == NoDemand {
			held++
		}
	}
	return 2*held > windowLength
}

func (t *trail) origins(consumer *insight.Stage, titles map[int]string) (origins []Origin) {
	recent, now := t.last(recentSeconds), t.last(rateSeconds)
	for s := range consumer.All() {
		if c := recent.of(s.ID); c.raised > 0 {
			if s.ID == consumerID { // it counts the elements that it took, the failed ones too
				c.emitted -= c.raised
			}
			origins = append(origins, Origin{s.ID, titles[s.ID], c.raised, c.errorShare(), now.perSecond(now.of(s.ID).raised)})
		}
	}
	slices.SortStableFunc(origins, func(a, b Origin) int { return cmp.Compare(b.Share, a.Share) })
	return origins
}

// trouble judges a limiter whose History ends in its present Usage.
func (l *Limiter) trouble() string {
	ago := func(seconds int) Usage { return l.History[max(0, len(l.History)-1-seconds)] }
	switch {
	case l.State == resilience.Open || l.State == resilience.HalfOpen:
		return l.State
	case l.State == "" && l.Rejected > ago(recentSeconds).Rejected:
		return "rejecting"
	case l.Waiting > 0 && ago(1).Waiting > 0:
		return "full"
	}
	return ""
}
