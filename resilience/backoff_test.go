package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

// eachForm runs test on a policy applied to a stream, and to plain code.
func eachForm(t *testing.T, test func(*testing.T, retrier)) {
	for name, retry := range map[string]retrier{
		"plain": func(ctx context.Context, b resilience.Backoff, fn func(context.Context) error) error {
			return b.Do(ctx, fn)
		},
		"flux": func(ctx context.Context, b resilience.Backoff, fn func(context.Context) error) error {
			_, err := callInFlux(fn).RetryBackoff(b).ToSlice(ctx)
			return err
		},
		"mono": func(ctx context.Context, b resilience.Backoff, fn func(context.Context) error) error {
			_, err := mono.FromFunc(func(ctx context.Context) (int, error) { return 0, fn(ctx) }).RetryBackoff(b).Block(ctx)
			return err
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, retry) }) })
	}
}

type retrier func(context.Context, resilience.Backoff, func(context.Context) error) error

func TestDelaysGrowToTheCapAndTheLastErrorMatches(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		began := time.Now()
		var starts []float64
		policy := resilience.NewBackoff(4, time.Second, resilience.Jitter(0), resilience.Factor(3), resilience.MaxDelay(10*time.Second))
		err := retry(t.Context(), policy, func(context.Context) error {
			starts = append(starts, time.Since(began).Seconds())
			return errDown
		})
		assert.Equal(t, []float64{0, 1, 4, 13, 23}, starts)
		assert.ErrorIs(t, err, errDown)
		assert.ErrorIs(t, err, resilience.ErrExhausted)
	})
}

func TestAFilteredErrorIsPassedOnAsItIs(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		fatal := errors.New("fatal")
		script := []error{errDown, fatal, nil}
		err := retry(t.Context(), resilience.NewBackoff(5, ms, resilience.RetryIf(func(err error) bool { return errors.Is(err, errDown) })),
			func(context.Context) (err error) { err, script = script[0], script[1:]; return err })
		assert.Same(t, fatal, err)
	})
}

func TestHealthyRunningResetsTheCount(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		attempts := 0
		// The delay is longer than the healthy time, and must not count towards it.
		err := retry(t.Context(), resilience.NewBackoff(1, time.Hour, resilience.ResetAfter(time.Minute)), func(context.Context) error {
			if attempts++; attempts <= 5 {
				time.Sleep(time.Minute)
			}
			return errDown
		})
		assert.ErrorIs(t, err, resilience.ErrExhausted)
		assert.Equal(t, 6, attempts)
	})
}

func TestTheContextEndsTheWait(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		assert.ErrorIs(t, retry(ctx, resilience.NewBackoff(5, time.Hour), func(context.Context) error { return errDown }), context.DeadlineExceeded)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestJitterSpreadsDelaysBelowTheCapHoweverManyRetries(t *testing.T) {
	attempts, err := resilience.NewBackoff(math.MaxInt, 30*time.Second).Start()
	require.NoError(t, err)
	shortest, longest := time.Hour, time.Duration(0)
	for range 2000 {
		delay, err := attempts.Next(errDown)
		require.NoError(t, err)
		shortest, longest = min(shortest, delay), max(longest, delay)
	}
	assert.InDelta(t, 15.5, shortest.Seconds(), 0.5)
	assert.InDelta(t, 29.5, longest.Seconds(), 0.5)
}

type busyError time.Duration

func (e busyError) Error() string                     { return "busy" }
func (e busyError) RetryAfter() (time.Duration, bool) { return time.Duration(e), e > 0 }

func TestAnErrorCanAskForALongerWait(t *testing.T) {
	never := func(error) (time.Duration, bool) { return 0, false }
	for name, c := range map[string]struct {
		asked  time.Duration
		option resilience.BackoffOption
		want   time.Duration
	}{
		"longer than the default cap": {time.Minute, resilience.Factor(2), time.Minute},
		"shorter than the delay":      {ms, resilience.Factor(2), time.Second},
		"nothing":                     {0, resilience.Factor(2), time.Second},
		"longer than MaxDelay":        {time.Minute, resilience.MaxDelay(10 * time.Second), 0},
		"DelayFrom comes first":       {time.Minute, resilience.DelayFrom(never), time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			eachForm(t, func(t *testing.T, retry retrier) {
				began := time.Now()
				err := retry(t.Context(), resilience.NewBackoff(1, time.Second, resilience.Jitter(0), c.option),
					func(context.Context) error { return fmt.Errorf("get: %w", busyError(c.asked)) })
				assert.ErrorIs(t, err, resilience.ErrExhausted)
				assert.ErrorIs(t, err, busyError(c.asked))
				assert.Equal(t, c.want, time.Since(began))
			})
		})
	}
}

func TestTheHookHearsOfEachRetry(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		var heard []resilience.Retry
		hook := resilience.OnRetry(func(_ context.Context, r resilience.Retry) { heard = append(heard, r) })
		assert.Error(t, retry(t.Context(), resilience.NewBackoff(2, ms, resilience.Jitter(0), hook), fail))
		assert.Equal(t, []resilience.Retry{{Attempt: 1, Err: errDown, Delay: ms}, {Attempt: 2, Err: errDown, Delay: 2 * ms}}, heard)
	})
}

func TestAFirstDelayOfZeroNeverWaits(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		began := time.Now()
		assert.ErrorContains(t, retry(t.Context(), resilience.NewBackoff(2000, 0), fail), "attempt 2001")
		assert.Zero(t, time.Since(began))
	})
}

func TestABadArgumentIsNotRetried(t *testing.T) {
	eachForm(t, func(t *testing.T, retry retrier) {
		err := retry(t.Context(), resilience.NewBackoff(2, ms), func(context.Context) error { return millrace.ErrInvalidArgument })
		assert.Same(t, millrace.ErrInvalidArgument, err)
	})
}

func TestASkipIsAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker, calls := resilience.NewBreaker("api", 1, time.Hour), 0
		skip := func(context.Context) error {
			calls++
			return millrace.ErrSkip
		}
		for range 3 {
			err := resilience.NewBackoff(2, time.Second).Do(t.Context(), func(ctx context.Context) error { return breaker.Do(ctx, skip) })
			require.ErrorIs(t, err, millrace.ErrSkip)
		}
		assert.Equal(t, 3, calls)
	})
}
