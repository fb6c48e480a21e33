package resilience

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/sony/gobreaker/v2"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Breaker stops calling a dependency that keeps failing.
//
// An error is a failure, and so is a timeout on either side of the guard. A call
// that was cancelled, or that a scheduler or another guard refused, counts for
// nothing. A Flux is one call, and a success if it is cancelled after an element.
type Breaker struct {
	guard
	circuit   *gobreaker.TwoStepCircuitBreaker[struct{}]
	isFailure func(error) bool

	inUse, admitted, rejected atomic.Int64
}

type breakerConfig struct {
	gobreaker.Settings
	ratio     float64 // 0 if failures must come in a row
	window    time.Duration
	isFailure func(error) bool
}

// tripOnRatio relies on gobreaker making all three calls under its lock.
func (c *breakerConfig) tripOnRatio(failures int64) {
	recent := newWindow(c.window)
	c.IsSuccessful = func(err error) bool {
		recent.add(err != nil)
		return err == nil
	}
	c.ReadyToTrip = func(gobreaker.Counts) bool {
		total := recent.total()
		return total.failures >= failures && float64(total.failures)/float64(total.calls) >= c.ratio
	}
	c.OnStateChange = func(string, gobreaker.State, gobreaker.State) { recent.reset() }
}

// NewBreaker returns a guard that opens after the given number of failures in a
// row. It then refuses calls with [ErrOpen] for coolDown, and lets one through,
// or [Probes]: success closes it, and failure opens it again.
func NewBreaker(name string, failures int, coolDown time.Duration, options ...BreakerOption) *Breaker {
	checkName("NewBreaker", name).AtLeast("failures", failures, 1).Positive("coolDown", coolDown).Must()
	config := breakerConfig{isFailure: func(error) bool { return true }}
	for _, option := range options {
		option.apply(&config)
	}
	config.Name, config.Timeout, config.IsExcluded = name, coolDown, saysNothing
	if config.ratio == 0 {
		config.ReadyToTrip = func(c gobreaker.Counts) bool { return int64(c.ConsecutiveFailures) >= int64(failures) }
	} else {
		config.tripOnRatio(int64(failures))
	}
	b := &Breaker{circuit: gobreaker.NewTwoStepCircuitBreaker[struct{}](config.Settings), isFailure: config.isFailure}
	b.guard = guard{permit.NewDoor(b.enter), name}
	return b
}

// A BreakerOption adjusts [NewBreaker].
type BreakerOption struct{ apply func(*breakerConfig) }

// Probes sets how many calls may try after the cool-down. All must succeed.
func Probes(n int) BreakerOption {
	fault.Check("Probes").AtLeast("n", n, 1).Must()
	return BreakerOption{func(c *breakerConfig) { c.MaxRequests = uint32(min(n, math.MaxInt32)) }}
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

// Stats returns a snapshot.
func (b *Breaker) Stats() Stats {
	return Stats{
		Name: b.name, Kind: "breaker", State: b.circuit.State().String(),
		InUse: int(b.inUse.Load()), Admitted: b.admitted.Load(), Rejected: b.rejected.Load(),
	}
}

func (b *Breaker) enter() (*permit.Ticket, error) {
	done, err := b.circuit.Allow()
	if err != nil {
		b.rejected.Add(1)
		return nil, fmt.Errorf("%w: breaker %q: %w", ErrOpen, b.name, err)
	}
	b.admitted.Add(1)
	b.inUse.Add(1)
	var recorded atomic.Bool
	record := func(outcome error) {
		if recorded.Swap(true) {
			return
		}
		defer func() { done(outcome) }() // even if the filter panics, or a probe would never end
		if outcome != nil && !saysNothing(outcome) && !b.isFailure(outcome) {
			outcome = nil
		}
	}
	return &permit.Ticket{Record: record, Leave: func() { b.inUse.Add(-1) }}, nil
}

// saysNothing reports whether err is no evidence of the dependency's health.
func saysNothing(err error) bool {
	return errors.Is(err, context.Canceled) || errors.Is(err, pool.ErrRejected) ||
		errors.Is(err, ErrSaturated) || errors.Is(err, ErrOpen)
}
