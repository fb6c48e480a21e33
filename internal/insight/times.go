package insight

import (
	"maps"
	"math"
	"slices"
	"time"
)

// bucketsPerDoubling makes a quantile right to within 1.1%.
const bucketsPerDoubling = 32

// Times counts durations by their logarithm.
type Times map[int16]int64

func (t Times) add(d time.Duration, weight int64) {
	t[int16(math.Round(bucketsPerDoubling*math.Log2(float64(max(0, d)+1))))] += weight
}

// Since returns what t has counted beyond an earlier copy of itself.
func (t Times) Since(earlier Times) Times {
	added := Times{}
	for bucket, n := range t {
		if n > earlier[bucket] {
			added[bucket] = n - earlier[bucket]
		}
	}
	return added
}

// Quantile returns the duration that the share q of them do not exceed, or 0 if there are none.
func (t Times) Quantile(q float64) time.Duration {
	var total, seen int64
	for _, n := range t {
		total += n
	}
	for _, bucket := range slices.Sorted(maps.Keys(t)) {
		if seen += t[bucket]; float64(seen) >= q*float64(total) {
			return time.Duration(math.Round(math.Exp2(float64(bucket)/bucketsPerDoubling))) - 1
		}
	}
	return 0
}
