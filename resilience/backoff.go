package resilience

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/rule"
)

// ErrExhausted is joined to the last error of work that may not be retried any more.
var ErrExhausted = errors.New("millrace: retries exhausted")

const (
	defaultMaxDelay = 30 * time.Second
	defaultJitter   = 0.5
)

// A Backoff says whether and when to try again. It is an immutable value, to be
// shared: each subscription, and each call of Do, counts for itself.
type Backoff struct{ config *backoffConfig }

// NewBackoff returns a policy of up to retries further attempts. The delay starts
// at first, which may be 0, and doubles up to 30 s, or first if that is longer. Each
// wait is shortened by a random part of up to half, so that callers spread out.
//
// An error can ask for a longer wait, as connect.StatusError does for a Retry-After
// header, with this method:
//
//	RetryAfter() (time.Duration, bool)
//
// If that wait would last until the caller's deadline, the work fails at once. The wait in a
// guard's refusal does not count, so an open breaker still fails a call fast. To wait for it,
// read it with [DelayFrom].
//
// An error that wraps millrace.ErrInvalidArgument, millrace.ErrSkip or millrace.ErrInDoubt is never retried.
func NewBackoff(retries int, first time.Duration, options ...BackoffOption) Backoff {
	fault.Check("NewBackoff").AtLeast("retries", retries, 0).AtLeast("first", first, 0).Must()
	c := &backoffConfig{
		retries: retries, first: first, longest: max(first, defaultMaxDelay), longestAsked: math.MaxInt64,
		factor: 2, jitter: defaultJitter, delayFrom: retryAfter,
	}
	configure("NewBackoff", c, options)
	fault.Check("NewBackoff").AtLeast("MaxDelay", c.longest, first).Must()
	return Backoff{c}
}

// Do calls fn until it succeeds or the policy gives up. If ctx ends, it returns
// an error that wraps both the cause and the last error.
func (b Backoff) Do(ctx context.Context, fn func(context.Context) error) error {
	if err := fault.Check("Do").Given("fn", fn != nil).Err; err != nil {
		return err
	}
	var attempts Attempts
	if err := attempts.Reset(b); err != nil {
		return err
	}
	var last error
	for ctx.Err() == nil {
		if last = fn(ctx); last == nil {
			return nil
		}
		if ctx.Err() != nil {
			break
		}
		delay, err := attempts.NextContext(ctx, last)
		if err != nil {
			return err
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
	return errors.Join(context.Cause(ctx), last)
}

// Attempts is the progress of one piece of work under a Backoff, for a loop of
// your own. It is for one goroutine at a time.
type Attempts struct {
	policy    *backoffConfig
	retries   int
	began     time.Duration // when the current attempt was due to start
	delivered bool
}

// Start notes that a first attempt begins. It fails for a zero Backoff.
func (b Backoff) Start() (*Attempts, error) {
	a := new(Attempts)
	if err := a.Reset(b); err != nil {
		return nil, err
	}
	return a, nil
}

// Reset is [Backoff.Start] that reuses a.
func (a *Attempts) Reset(b Backoff) error {
	policy := b.config
	if policy == nil {
		return errNotConstructed("Backoff")
	}
	*a = Attempts{policy: policy}
	policy.budget.deposit(byBackoff)
	if policy.resetAfter > 0 {
		a.began = clock.Now()
	}
	return nil
}

// Delivered notes that the work has handed on a part of its result. See [UntilFirstElement].
func (a *Attempts) Delivered() { a.delivered = true }

// Next is [Attempts.NextContext] with [context.Background].
func (a *Attempts) Next(failure error) (time.Duration, error) {
	return a.NextContext(context.Background(), failure)
}

// NextContext takes the error of an attempt, and returns how long to wait before the
// next one, or the error to give up with, which matches failure. [OnRetry] gets ctx.
func (a *Attempts) NextContext(ctx context.Context, failure error) (time.Duration, error) {
	p, now := a.policy, clock.Now()
	if p == nil {
		return 0, errors.Join(errNotConstructed("Backoff"), failure)
	}
	if !a.mayRetry(failure) {
		return 0, failure
	}
	if p.resetAfter > 0 && now-a.began >= p.resetAfter {
		a.retries = 0
	}
	attempt := a.retries + 1
	if a.retries >= p.retries {
		return 0, fmt.Errorf("%w: attempt %d: %w", ErrExhausted, attempt, failure)
	}
	delay := p.delay(a.retries)
	if asked, ok := p.delayFrom(failure); ok {
		if asked > p.longestAsked {
			return 0, fmt.Errorf("%w: attempt %d asks for a wait of %v, and MaxDelay is %v: %w",
				ErrExhausted, attempt, asked, p.longestAsked, failure)
		}
		if deadline, ok := ctx.Deadline(); ok && asked > 0 && asked >= time.Until(deadline) {
			return 0, fmt.Errorf("%w: attempt %d asks for a wait of %v, and the deadline is in %v: %w",
				ErrExhausted, attempt, asked, time.Until(deadline), failure)
		}
		delay = max(delay, asked)
	}
	if !p.budget.withdraw(byBackoff) {
		return 0, fmt.Errorf("%w: the budget is spent: attempt %d: %w", ErrExhausted, attempt, failure)
	}
	a.retries, a.began = attempt, now+delay
	if permit.IsRefusal(failure) {
		permit.WatchOf(ctx).Enqueue()
	}
	if p.onRetry != nil {
		p.onRetry(ctx, Retry{Attempt: attempt, Err: failure, Delay: delay})
	}
	return delay, nil
}

func (a *Attempts) mayRetry(failure error) bool {
	p := a.policy
	if rule.IsFinal(failure) || p.untilFirst && a.delivered {
		return false
	}
	return p.retryIf == nil || p.retryIf(failure)
}

// delay returns the wait that follows the given number of retries.
func (c *backoffConfig) delay(retries int) time.Duration {
	if c.first == 0 {
		return 0
	}
	delay := c.longest
	if grown := float64(c.first) * math.Pow(c.factor, float64(retries)); grown < float64(delay) {
		delay = time.Duration(grown)
	}
	return delay - time.Duration(float64(delay)*c.jitter*rand.Float64())
}
