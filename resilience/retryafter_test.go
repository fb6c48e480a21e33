package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func waitOf(err error) (time.Duration, bool) {
	var asker interface{ RetryAfter() (time.Duration, bool) }
	if errors.As(err, &asker) {
		return asker.RetryAfter()
	}
	return 0, false
}

func callThrough(guard resilience.Guard, outcome error) func(context.Context) error {
	return func(ctx context.Context) error {
		return guard.Do(ctx, func(context.Context) error { return outcome })
	}
}

func openForAMinute(t *testing.T) *resilience.Breaker {
	breaker, down := resilience.NewBreaker("db", 1, time.Minute), errors.New("down")
	require.ErrorIs(t, callThrough(breaker, down)(t.Context()), down)
	return breaker
}

func TestARefusalTellsExactlyWhenToComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		check := func(guard resilience.Guard, refusal error, want time.Duration) {
			call := callThrough(guard, nil)
			time.Sleep(time.Second)
			err := call(t.Context())
			require.ErrorIs(t, err, refusal)
			wait, ok := waitOf(err)
			require.True(t, ok)
			assert.Equal(t, want, wait)

			time.Sleep(wait - time.Millisecond)
			require.ErrorIs(t, call(t.Context()), refusal)
			time.Sleep(time.Millisecond)
			assert.NoError(t, call(t.Context()))
		}
		check(openForAMinute(t), resilience.ErrOpen, 59*time.Second)

		limit := resilience.NewRateLimit("api", 0.25, 1, 0)
		require.NoError(t, callThrough(limit, nil)(t.Context()))
		check(limit, resilience.ErrSaturated, 3*time.Second)
	})
}

type comeBackInError time.Duration

func (comeBackInError) Error() string                       { return "busy" }
func (e comeBackInError) RetryAfter() (time.Duration, bool) { return time.Duration(e), true }

func TestABackoffSitsOutACoolDownOnlyIfToldTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := resilience.NewBackoff(1, time.Second, resilience.Jitter(0))
		call, began := callThrough(openForAMinute(t), nil), time.Now()
		require.ErrorIs(t, policy.Do(t.Context(), call), resilience.ErrOpen)
		assert.Equal(t, time.Second, time.Since(began))

		attempts, err := policy.Start()
		require.NoError(t, err)
		wait, err := attempts.Next(fmt.Errorf("hedged: %w", errors.Join(call(t.Context()), comeBackInError(7*time.Second))))
		require.NoError(t, err)
		assert.Equal(t, 7*time.Second, wait, "a refusal must not hide what a server asks for")

		require.NoError(t, resilience.NewBackoff(1, time.Second, resilience.DelayFrom(waitOf)).Do(t.Context(), call))
		assert.Equal(t, time.Minute, time.Since(began))
	})
}

func TestAWaitPastTheDeadlineFailsAtOnce(t *testing.T) {
	policy := resilience.NewBackoff(1, 0)
	for name, run := range map[string]func(context.Context, error) error{
		"Do": func(ctx context.Context, busy error) error {
			return policy.Do(ctx, func(context.Context) error { return busy })
		},
		"Flux": func(ctx context.Context, busy error) error {
			_, err := flux.Range(0, 2).ConcatWith(flux.Error[int](busy)).RetryBackoff(policy).ToSlice(ctx)
			return err
		},
		"a Mono's Timeout": func(ctx context.Context, busy error) error {
			_, err := mono.Error[int](busy).RetryBackoff(policy).Timeout(time.Minute).Block(context.WithoutCancel(ctx))
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			for asked, waited := range map[time.Duration]time.Duration{59 * time.Second: 59 * time.Second, time.Minute: 0, time.Hour: 0} {
				synctest.Test(t, func(t *testing.T) {
					ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
					defer cancel()
					began := time.Now()
					err := run(ctx, comeBackInError(asked))
					assert.ErrorIs(t, err, resilience.ErrExhausted)
					assert.ErrorIs(t, err, comeBackInError(asked))
					assert.Equal(t, waited, time.Since(began))
				})
			}
		})
	}
}
