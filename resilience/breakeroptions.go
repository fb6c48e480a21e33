package resilience

import (
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// A BreakerOption adjusts [NewBreaker].
type BreakerOption struct{ apply func(*breakerConfig) }

type breakerConfig struct {
	probes    int
	ratio     float64 // 0 if failures must come in a row
	window    time.Duration
	isFailure func(error) bool
	listener  func(from, to string)
}

// Probes sets how many calls may try after the cool-down. All must succeed.
func Probes(n int) BreakerOption {
	fault.Check("Probes").AtLeast("n", n, 1).Must()
	return BreakerOption{func(c *breakerConfig) { c.probes = n }}
}

// FailureIf makes only the errors that isFailure accepts failures. The others,
// such as "not found", show that the dependency works, and count as successes.
func FailureIf(isFailure func(error) bool) BreakerOption {
	fault.Check("FailureIf").Given("isFailure", isFailure != nil).Must()
	return BreakerOption{func(c *breakerConfig) { c.isFailure = isFailure }}
}

// FailureRatio lets the failures come in any order: the breaker opens when the
// last window has enough of them, and they are at least ratio of the calls that ended in it.
func FailureRatio(ratio float64, window time.Duration) BreakerOption {
	fault.Check("FailureRatio").That(ratio > 0 && ratio <= 1, "ratio", ratio, "more than 0 and at most 1").
		Positive("window", window).Must()
	return BreakerOption{func(c *breakerConfig) { c.ratio, c.window = ratio, window }}
}

// OnStateChange calls listener for each change among [Closed], [Open] and [HalfOpen],
// in order and one at a time. It runs on the goroutine of a caller, so keep it short.
// It may use the breaker, and a panic in it is logged. A breaker turns half-open at
// its first use after the cool-down.
func OnStateChange(listener func(from, to string)) BreakerOption {
	fault.Check("OnStateChange").Given("listener", listener != nil).Must()
	return BreakerOption{func(c *breakerConfig) { c.listener = listener }}
}
