package measure

import "slices"

// A Result is a case and its samples.
type Result struct {
	Case
	Series []Series // the subject's comes first
}

// A Series holds one contender's figures, one for each round.
type Series struct {
	Contender
	Samples map[Metric][]float64
}

// Median returns the middle sample of a metric.
func (s Series) Median(metric Metric) float64 { return Quantile(s.Samples[metric], 0.5) }

// Ratio is the median of s over the subject's: above 1, the subject is ahead.
func (r Result) Ratio(s Series, metric Metric) float64 {
	return s.Median(metric) / r.Series[0].Median(metric)
}

// Best returns the series with the lowest first metric among those that count.
func (r Result) Best(counts func(Contender) bool) (best Series, found bool) {
	for _, s := range r.Series {
		if counts(s.Contender) && (!found || s.Median(r.Metrics[0]) < best.Median(r.Metrics[0])) {
			best, found = s, true
		}
	}
	return best, found
}

// IsPeer counts libraries and code written by hand.
func IsPeer(c Contender) bool { return c.Peer }

// IsLibrary counts other libraries only.
func IsLibrary(c Contender) bool { return c.Library }

// Verdicts judges the targets, leaving out those whose peers did not run.
func (r Result) Verdicts() []Verdict {
	var verdicts []Verdict
	for _, target := range r.Targets {
		if verdict, judged := target(r); judged {
			verdicts = append(verdicts, verdict)
		}
	}
	return verdicts
}

// Quantile returns the value that the share q of values lies below, 0 <= q < 1.
func Quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}
