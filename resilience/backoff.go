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
)

// ErrExhausted is joined to the last error of work that has used all its retries.
var ErrExhausted = errors.New("millrace: retries exhausted")

const (
	defaultMaxDelay = 30 * time.Second
	defaultJitter   = 0.5
)

// A Backoff says whether and when to try again. It is an immutable value, to be
// shared: each subscription, and each call of Do, counts for itself.
type Backoff struct {
	retries        int
	first, longest time.Duration
	factor, jitter float64
	resetAfter     time.Duration
	retryIf        func(error) bool
}

// NewBackoff returns a policy of up to retries further attempts. The delay starts
// at first and doubles up to 30 s, or first if that is longer. Each wait is
// shortened by a random part of up to half, so that callers spread out.
func NewBackoff(retries int, first time.Duration, options ...BackoffOption) Backoff {
	fault.Check("NewBackoff").AtLeast("retries", retries, 0).Positive("first", first).Must()
	b := Backoff{retries: retries, first: first, longest: max(first, defaultMaxDelay), factor: 2, jitter: defaultJitter}
	for _, option := range options {
		option.apply(&b)
	}
	fault.Check("NewBackoff").AtLeast("MaxDelay", b.longest, first).Must()
	return b
}

// A BackoffOption adjusts [NewBackoff].
type BackoffOption struct{ apply func(*Backoff) }

// MaxDelay caps the delay.
func MaxDelay(d time.Duration) BackoffOption {
	return BackoffOption{func(b *Backoff) { b.longest = d }}
}

// Factor sets by how much each delay exceeds the one before. With 1 it is fixed.
func Factor(factor float64) BackoffOption {
	fault.Check("Factor").That(factor >= 1, "factor", factor, "at least 1").Must()
	return BackoffOption{func(b *Backoff) { b.factor = factor }}
}

// Jitter sets the largest part of a delay that is taken off at random.
func Jitter(part float64) BackoffOption {
	fault.Check("Jitter").That(part >= 0 && part <= 1, "part", part, "from 0 to 1").Must()
	return BackoffOption{func(b *Backoff) { b.jitter = part }}
}

// RetryIf retries only the errors that accept agrees to. The others are passed on as they are.
func RetryIf(accept func(error) bool) BackoffOption {
	fault.Check("RetryIf").Given("accept", accept != nil).Must()
	return BackoffOption{func(b *Backoff) { b.retryIf = accept }}
}

// ResetAfter starts the count and the delay afresh when an attempt has run for
// healthy before it fails. It is for long-lived streams; keep it above any
// timeout within the attempt, or attempts that time out are retried for ever.
func ResetAfter(healthy time.Duration) BackoffOption {
	fault.Check("ResetAfter").Positive("healthy", healthy).Must()
	return BackoffOption{func(b *Backoff) { b.resetAfter = healthy }}
}

// Do calls fn until it succeeds or the policy gives up. If ctx ends, it returns
// an error that wraps both the cause and the last error.
func (b Backoff) Do(ctx context.Context, fn func(context.Context) error) error {
	if err := fault.Check("Do").Given("fn", fn != nil).Err; err != nil {
		return err
	}
	attempts, err := b.Start()
	if err != nil {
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
		delay, err := attempts.Next(last)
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
	policy  Backoff
	retries int
	began   time.Duration // when the current attempt was due to start
}

// Start notes that a first attempt begins. It fails for a zero Backoff.
func (b Backoff) Start() (*Attempts, error) {
	if b.first == 0 {
		return nil, fault.Check("Backoff").That(false, "the policy", "zero", "one from NewBackoff").Err
	}
	return &Attempts{policy: b, began: clock.Now()}, nil
}

// Next takes the error of an attempt, and returns how long to wait before the
// next one, or the error to give up with, which matches failure.
func (a *Attempts) Next(failure error) (time.Duration, error) {
	b, now := &a.policy, clock.Now()
	if b.retryIf != nil && !b.retryIf(failure) {
		return 0, failure
	}
	if b.resetAfter > 0 && now-a.began >= b.resetAfter {
		a.retries = 0
	}
	if a.retries >= b.retries {
		return 0, fmt.Errorf("%w: attempt %d: %w", ErrExhausted, a.retries+1, failure)
	}
	delay := b.longest
	if grown := float64(b.first) * math.Pow(b.factor, float64(a.retries)); grown < float64(delay) {
		delay = time.Duration(grown)
	}
	delay -= time.Duration(float64(delay) * b.jitter * rand.Float64())
	a.retries, a.began = a.retries+1, now+delay
	return delay, nil
}
