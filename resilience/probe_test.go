package resilience_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

// halfOpen returns a breaker whose cool-down of a second has just passed.
func halfOpen(t *testing.T, options ...resilience.BreakerOption) *resilience.Breaker {
	breaker := resilience.NewBreaker("pay", 1, time.Second, options...)
	require.ErrorIs(t, breaker.Do(t.Context(), fail), errDown)
	time.Sleep(time.Second)
	return breaker
}

func TestABreakerClosesWhenEachRequestMakesSeveralCalls(t *testing.T) {
	for calls, want := range map[int]int{2: 1, 4: 2, 16: 4} {
		synctest.Test(t, func(t *testing.T) {
			breaker := halfOpen(t)
			request := flux.Range(0, calls).FlatMap(func(int) mono.Mono[int64] { return mono.Delay(ms).Guard(breaker) }, calls)
			refused := 0
			for range 10 {
				if _, err := request.ToSlice(t.Context()); err != nil {
					refused++
				}
			}
			assert.Equal(t, want, refused, "with %d calls", calls)
			assert.Equal(t, resilience.Closed, breaker.Stats().State)
		})
	}
}

func TestACancelledProbeThatRefusedNobodyAddsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := halfOpen(t)
		for range 3 {
			start(t, mono.Never[int]().Guard(breaker)).Cancel()
		}
		defer start(t, mono.Never[int]().Guard(breaker)).Cancel()
		assert.ErrorIs(t, breaker.Do(t.Context(), succeed), resilience.ErrOpen)
	})
}

func TestAProbeThatHangsMakesWayAfterACoolDown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := halfOpen(t)
		defer start(t, mono.Never[int]().Guard(breaker)).Cancel()
		time.Sleep(time.Second - 1)
		assert.ErrorIs(t, breaker.Do(t.Context(), succeed), resilience.ErrOpen)
		time.Sleep(time.Nanosecond)
		assert.NoError(t, breaker.Do(t.Context(), succeed))
		assert.Equal(t, resilience.Closed, breaker.Stats().State)
	})
}

func TestAFailureFromBeforeTheOutageDoesNotOpenTheBreakerAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := resilience.NewBreaker("pay", 1, time.Second)
		straggler := start(t, mono.Never[int]().Timeout(time.Minute).Guard(breaker))
		assert.ErrorIs(t, breaker.Do(t.Context(), fail), errDown)
		time.Sleep(time.Second)
		assert.NoError(t, breaker.Do(t.Context(), succeed))
		assert.Error(t, straggler.Wait())
		assert.Equal(t, resilience.Closed, breaker.Stats().State)
	})
}

func TestTheListenerHearsEachChangeInOrderAndMayUseTheBreaker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard []string
		var breaker *resilience.Breaker
		breaker = resilience.NewBreaker("pay", 1, time.Second, resilience.OnStateChange(func(from, to string) {
			if to == resilience.HalfOpen {
				assert.NoError(t, breaker.Do(context.Background(), succeed))
			}
			heard = append(heard, from+" > "+to)
		}))
		assert.ErrorIs(t, breaker.Do(t.Context(), fail), errDown)
		time.Sleep(time.Second)
		breaker.Stats()
		assert.Equal(t, []string{"closed > open", "open > half-open", "half-open > closed"}, heard)
	})
}

func TestAListenerThatPanicsIsLoggedAndHarmsNoCall(t *testing.T) {
	log := captureLog(t)
	synctest.Test(t, func(t *testing.T) {
		breaker := halfOpen(t, resilience.OnStateChange(func(_, to string) { panic("listening to " + to) }))
		assert.NoError(t, breaker.Do(t.Context(), succeed))
		assertIdle(t, breaker)
	})
	assert.Contains(t, log.String(), "listening to closed")
}

func TestAStreamClosesTheBreakerWithItsFirstElementAndOpensItByFailing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		breaker := halfOpen(t)
		stream := start(t, flux.Interval(ms).Take(100).ConcatWith(flux.Error[int64](errDown)).Guard(breaker).Count())
		time.Sleep(2 * ms)
		assert.Equal(t, resilience.Closed, breaker.Stats().State)
		assert.ErrorIs(t, stream.Wait(), errDown)
		assert.Equal(t, resilience.Open, breaker.Stats().State)
	})
}
