package resilience

import (
	"context"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
)

// A BackoffOption adjusts [NewBackoff].
type BackoffOption struct{ apply func(*backoffConfig) }

type backoffConfig struct {
	retries        int
	first, longest time.Duration
	longestAsked   time.Duration // the most that an error may ask for
	factor, jitter float64
	resetAfter     time.Duration
	untilFirst     bool
	budget         *Budget
	retryIf        func(error) bool
	delayFrom      func(error) (time.Duration, bool)
	onRetry        func(context.Context, Retry)
}

// MaxDelay caps the delay. An error that asks for a longer one is not retried.
func MaxDelay(d time.Duration) BackoffOption {
	return BackoffOption{func(c *backoffConfig) { c.longest, c.longestAsked = d, d }}
}

// Factor sets by how much each delay exceeds the one before. With 1 it is fixed.
func Factor(factor float64) BackoffOption {
	fault.Check("Factor").That(factor >= 1, "factor", factor, "at least 1").Must()
	return BackoffOption{func(c *backoffConfig) { c.factor = factor }}
}

// Jitter sets the largest part of a delay that is taken off at random.
func Jitter(part float64) BackoffOption {
	fault.Check("Jitter").That(part >= 0 && part <= 1, "part", part, "from 0 to 1").Must()
	return BackoffOption{func(c *backoffConfig) { c.jitter = part }}
}

// RetryIf retries only the errors that accept agrees to. The others are passed on as they are.
func RetryIf(accept func(error) bool) BackoffOption {
	fault.Check("RetryIf").Given("accept", accept != nil).Must()
	return BackoffOption{func(c *backoffConfig) { c.retryIf = accept }}
}

// ResetAfter starts the count and the delay afresh when an attempt has run for
// healthy before it fails. It is for long-lived streams; keep it above any
// timeout within the attempt, or attempts that time out are retried for ever.
func ResetAfter(healthy time.Duration) BackoffOption {
	fault.Check("ResetAfter").Positive("healthy", healthy).Must()
	return BackoffOption{func(c *backoffConfig) { c.resetAfter = healthy }}
}

// DelayFrom reads the shortest wait that an error asks for, in place of its RetryAfter method.
func DelayFrom(asked func(error) (time.Duration, bool)) BackoffOption {
	fault.Check("DelayFrom").Given("asked", asked != nil).Must()
	return BackoffOption{func(c *backoffConfig) { c.delayFrom = asked }}
}

// RetryBudget gives up, with [ErrExhausted], when budget has no room for a retry.
func RetryBudget(budget *Budget) BackoffOption {
	budget.check("RetryBudget")
	return BackoffOption{func(c *backoffConfig) { c.budget = budget }}
}

// UntilFirstElement retries a Flux only while it has sent nothing, so that no
// element comes twice. A later error is passed on as it is.
func UntilFirstElement() BackoffOption {
	return BackoffOption{func(c *backoffConfig) { c.untilFirst = true }}
}

// A Retry describes a failed attempt that is about to be followed by another.
type Retry struct {
	Attempt int // the one that failed, from 1
	Err     error
	Delay   time.Duration // before the next
}

// OnRetry calls hook before the wait for each retry.
func OnRetry(hook func(context.Context, Retry)) BackoffOption {
	fault.Check("OnRetry").Given("hook", hook != nil).Must()
	return BackoffOption{func(c *backoffConfig) { c.onRetry = hook }}
}
