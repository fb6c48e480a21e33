// Package failsafe makes a resilience.Guard of failsafe-go's adaptive limiter, which
// finds a dependency's capacity from the latency of its calls.
package failsafe

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/failsafe-go/failsafe-go/adaptivelimiter"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/resilience"
)

// An AdaptiveLimit is a bulkhead that sizes itself. A call over the limit gets
// resilience.ErrSaturated at once.
//
// The limit follows the latency of calls that succeed or time out. Other failures are
// left out, because a dependency that fails fast would seem to have room for more.
// failsafe-go suggests leaving timeouts out too, but then the limit would not fall when most calls time out.
type AdaptiveLimit struct {
	name               string
	limiter            adaptivelimiter.AdaptiveLimiter[struct{}]
	admitted, rejected atomic.Int64
}

// A Builder configures failsafe-go's limiter.
type Builder = adaptivelimiter.Builder[struct{}]

// NewAdaptiveLimit returns a guard whose limit starts at 20, and moves between 1 and 200.
// The functions in tune may change the limiter's settings. Those for its queue have no effect,
// since the guard never waits, and neither has OnLimitExceeded: [AdaptiveLimit.Stats] counts the
// refusals. It panics on a bad argument, as resilience's constructors do.
func NewAdaptiveLimit(name string, tune ...func(Builder)) *AdaptiveLimit {
	fault.Check("NewAdaptiveLimit").That(name != "", "name", "empty", "one to show in errors").Must()
	// With failsafe-go's own settings, the latency of an overload soon becomes the baseline.
	// These remember the healthy latency, keep less headroom, and adjust more often.
	builder := adaptivelimiter.NewBuilder[struct{}]().
		WithBaselineWindow(1000).
		WithMaxLimitFactor(2).
		WithRecentWindow(200*time.Millisecond, 30*time.Second, 50)
	for _, apply := range tune {
		fault.Check("NewAdaptiveLimit").Given("tune", apply != nil).Must()
		apply(builder)
	}
	return &AdaptiveLimit{name: name, limiter: builder.Build()}
}

// Enter implements resilience.Guard.
func (a *AdaptiveLimit) Enter(context.Context) (*resilience.Permit, error) {
	permit, ok := a.limiter.TryAcquirePermit()
	if !ok {
		a.rejected.Add(1)
		return nil, fmt.Errorf("%w: adaptive limit %q of %d calls: %w",
			resilience.ErrSaturated, a.name, a.limiter.Limit(), adaptivelimiter.ErrExceeded)
	}
	a.admitted.Add(1)
	var sample atomic.Bool
	return &resilience.Permit{
		Record: func(outcome error) {
			sample.Store(outcome == nil || errors.Is(outcome, context.DeadlineExceeded))
		},
		Release: func() {
			if sample.Load() {
				permit.Record()
			} else {
				permit.Drop()
			}
		},
	}, nil
}

// Do calls fn unless the limit is reached. See resilience.Do.
func (a *AdaptiveLimit) Do(ctx context.Context, fn func(context.Context) error) error {
	return resilience.Do(ctx, a, fn)
}

// Stats returns a snapshot, in which Permits is the current limit.
func (a *AdaptiveLimit) Stats() resilience.Stats {
	return resilience.Stats{
		Name: a.name, Kind: "adaptive limit", Permits: a.limiter.Limit(), InUse: a.limiter.Inflight(),
		Admitted: a.admitted.Load(), Rejected: a.rejected.Load(),
	}
}

// String returns the guard's name.
func (a *AdaptiveLimit) String() string { return a.name }
