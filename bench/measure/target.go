package measure

import (
	"fmt"
	"slices"
	"strings"
)

// A Target judges the subject of a result, unless a peer it needs did not run.
type Target func(Result) (verdict Verdict, judged bool)

// A Verdict says what a target asks for and what was reached.
type Verdict struct {
	Goal    string
	Reached string
	Met     bool
}

// Faster asks for at least times the speed of the best of peers.
func Faster(times float64, peers ...string) Target {
	rival := peers[0]
	if len(peers) > 1 {
		rival = "the best of " + strings.Join(peers, ", ")
	}
	return func(r Result) (Verdict, bool) {
		ratio, judged := r.lowestRatio(Time, peers)
		return Verdict{fmt.Sprintf("%gx %s", times, rival), FormatRatio(ratio), ratio >= times}, judged
	}
}

// OverBestPeer asks that every peer costs at least times the subject, by the first metric.
func OverBestPeer(times float64) Target { return overBest(times, "peer", IsPeer) }

// OverBestLibrary is [OverBestPeer] without the code that is written by hand.
func OverBestLibrary(times float64) Target { return overBest(times, "library", IsLibrary) }

func overBest(times float64, kind string, counts func(Contender) bool) Target {
	return func(r Result) (Verdict, bool) {
		best, found := r.Best(counts)
		if !found {
			return Verdict{}, false
		}
		ratio := r.Ratio(best, r.Metrics[0])
		return Verdict{fmt.Sprintf("at least %gx the best %s", times, kind), FormatRatio(ratio) + " " + best.Name, ratio >= times}, true
	}
}

// Within asks for a metric of at most times the peer's.
func Within(times float64, metric Metric, peer string) Target {
	return func(r Result) (Verdict, bool) {
		ratio, judged := r.lowestRatio(metric, []string{peer})
		goal := fmt.Sprintf("at most %gx the %s of %s", times, metric, peer)
		return Verdict{goal, FormatRatio(1 / ratio), 1/ratio <= times}, judged
	}
}

// Flat asks that no contender takes more than times the subject's time.
func Flat(times float64) Target {
	return func(r Result) (Verdict, bool) {
		var worst float64
		for _, s := range r.Series {
			worst = max(worst, r.Ratio(s, Time))
		}
		return Verdict{fmt.Sprintf("none above %gx the first", times), FormatRatio(worst), worst <= times}, true
	}
}

// AtMost bounds the median of a metric.
func AtMost(limit float64, metric Metric) Target {
	return func(r Result) (Verdict, bool) {
		median := r.Series[0].Median(metric)
		return Verdict{fmt.Sprintf("at most %g %s", limit, metric), Format(median), median <= limit}, true
	}
}

// Exactly asks for one value in every sample, and reports the first other one.
func Exactly(want float64, metric Metric) Target {
	return func(r Result) (Verdict, bool) {
		samples := r.Series[0].Samples[metric]
		wrong := slices.IndexFunc(samples, func(sample float64) bool { return sample != want })
		return Verdict{fmt.Sprintf("exactly %g %s", want, metric), Format(samples[max(wrong, 0)]), wrong < 0}, true
	}
}

func (r Result) lowestRatio(metric Metric, names []string) (ratio float64, allRan bool) {
	var ratios []float64
	for _, s := range r.Series {
		if slices.Contains(names, s.Name) {
			ratios = append(ratios, r.Ratio(s, metric))
		}
	}
	if len(ratios) < len(names) {
		return 0, false
	}
	return slices.Min(ratios), true
}
