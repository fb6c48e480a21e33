package resilience_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestBreakerOpensProbesAndCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := resilience.NewBreaker("pay", 2, time.Second)
		bad, good := mono.Error[int](errDown).Guard(breaker), slow(ms).Guard(breaker)
		for _, call := range []mono.Mono[int]{bad, good, bad, bad} {
			assert.NotErrorIs(t, run(t, call), resilience.ErrOpen)
		}
		assert.ErrorIs(t, run(t, good), resilience.ErrOpen)
		assert.ErrorContains(t, breaker.Do(t.Context(), succeed), `breaker "pay"`)

		time.Sleep(time.Second + ms)
		assert.ErrorIs(t, run(t, bad), errDown)
		assert.Equal(t, "open", breaker.Stats().State)

		time.Sleep(time.Second + ms)
		start(t, mono.Never[int]().Guard(breaker)).Cancel() // must give up its place as the probe
		probe := start(t, good)
		assert.ErrorIs(t, run(t, good), resilience.ErrOpen)
		assert.NoError(t, probe.Wait())
		assert.Equal(t, resilience.Stats{Name: "pay", Kind: "breaker", State: "closed", Admitted: 7, Rejected: 3}, breaker.Stats())
	})
}

func TestWhatCountsAsAFailure(t *testing.T) {
	type breaker = *resilience.Breaker
	errNotFound := errors.New("not found")
	for name, c := range map[string]struct {
		call func(*testing.T, breaker)
		want string
	}{
		"a timeout above": {func(t *testing.T, b breaker) { _ = run(t, slow(time.Hour).Timeout(ms).Guard(b)) }, "open"},
		"a timeout below": {func(t *testing.T, b breaker) { _ = run(t, slow(time.Hour).Guard(b).Timeout(ms)) }, "open"},
		"a deadline in plain code": {func(t *testing.T, b breaker) {
			ctx, cancel := context.WithTimeout(t.Context(), ms)
			defer cancel()
			_ = b.Do(ctx, func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() })
		}, "open"},
		"a panic in plain code": {func(t *testing.T, b breaker) {
			assert.Panics(t, func() { _ = b.Do(t.Context(), func(context.Context) error { panic("boom") }) })
		}, "open"},
		"a cancel":         {func(t *testing.T, b breaker) { start(t, mono.Never[int]().Guard(b)).Cancel() }, "closed"},
		"a filtered error": {func(t *testing.T, b breaker) { _ = run(t, mono.Error[int](errNotFound).Guard(b)) }, "closed"},
		"a rejection":      {func(t *testing.T, b breaker) { _ = run(t, mono.Error[int](schedulers.ErrRejected).Guard(b)) }, "closed"},
		"a sibling's error": {func(t *testing.T, b breaker) {
			_, _ = flux.Merge[int](mono.Never[int]().Guard(b), mono.Error[int](errDown)).ToSlice(t.Context())
		}, "closed"},
		"an empty Mono": {func(t *testing.T, b breaker) {
			assert.ErrorIs(t, run(t, mono.Empty[int]().Guard(b)), millrace.ErrEmpty)
		}, "closed"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := resilience.NewBreaker("pay", 1, time.Minute, resilience.FailureIf(func(err error) bool { return !errors.Is(err, errNotFound) }))
				c.call(t, b)
				assert.Equal(t, c.want, b.Stats().State)
				time.Sleep(time.Hour)
				assertIdle(t, b)
			})
		})
	}
}

func TestFailureRatioCountsScatteredFailuresInItsWindow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := resilience.NewBreaker("pay", 3, time.Second, resilience.FailureRatio(0.5, 10*time.Second))
		alternate := func(times int) string {
			for range times {
				_ = breaker.Do(t.Context(), succeed)
				_ = run(t, mono.Error[int](errDown).Guard(breaker))
			}
			return breaker.Stats().State
		}
		assert.Equal(t, "closed", alternate(2))
		time.Sleep(time.Minute)
		assert.Equal(t, "closed", alternate(2))
		assert.Equal(t, "open", alternate(1))
	})
}

func TestAllProbesMustSucceed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := resilience.NewBreaker("pay", 1, ms, resilience.Probes(2))
		assert.ErrorIs(t, run(t, mono.Error[int](errDown).Guard(breaker)), errDown)
		time.Sleep(2 * ms)
		for _, want := range []string{"half-open", "closed"} {
			_, err := flux.Range(0, 10).Guard(breaker).Take(1).ToSlice(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, want, breaker.Stats().State)
		}
	})
}

func TestFailureRatioCountsCallsThatOutlastItsWindow(t *testing.T) {
	for want, successes := range map[string]int{"open": 2, "closed": 3} {
		synctest.Test(t, func(t *testing.T) {
			breaker := resilience.NewBreaker("pay", 2, time.Hour, resilience.FailureRatio(0.5, 10*time.Second))
			for range successes {
				start(t, slow(29*time.Second).Guard(breaker))
			}
			for range 2 {
				start(t, slow(time.Minute).Timeout(30*time.Second).Guard(breaker).OnErrorReturn(0))
			}
			time.Sleep(2 * time.Minute)
			assert.Equal(t, want, breaker.Stats().State)
		})
	}
}

func TestFailureRatioStartsAfreshWhenTheBreakerCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := resilience.NewBreaker("pay", 2, ms, resilience.FailureRatio(0.5, time.Hour))
		bad := mono.Error[int](errDown).Guard(breaker)
		for range 2 {
			for _, want := range []string{"closed", "open"} {
				assert.ErrorIs(t, run(t, bad), errDown)
				assert.Equal(t, want, breaker.Stats().State)
			}
			time.Sleep(2 * ms)
			assert.NoError(t, breaker.Do(t.Context(), succeed))
		}
	})
}

func TestAGuardThatNoConstructorMadeIsNamed(t *testing.T) {
	err := new(resilience.Breaker).Do(t.Context(), func(context.Context) error { return nil })
	assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
	assert.ErrorContains(t, err, "must come from its constructor")
}
