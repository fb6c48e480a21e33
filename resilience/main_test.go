package resilience_test

import (
	"context"
	"errors"
	"log"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

var errDown = errors.New("down")

// A dependency ignores its context, as a blocking library would.
type dependency struct {
	latency        time.Duration
	mu             sync.Mutex
	inFlight, peak int
}

func (d *dependency) count(change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.inFlight += change
	d.peak = max(d.peak, d.inFlight)
}

func (d *dependency) call(context.Context) (int, error) {
	d.count(1)
	defer d.count(-1)
	time.Sleep(d.latency)
	return 1, nil
}

func slow(latency time.Duration) mono.Mono[int] {
	return mono.FromFunc((&dependency{latency: latency}).call).SubscribeOn(schedulers.BoundedElastic())
}

func start[T any](t *testing.T, m mono.Mono[T]) mono.Handle {
	return m.SubscribeFunc(t.Context(), nil, func(error) {}, nil)
}

func run[T any](t *testing.T, m mono.Mono[T]) error {
	_, err := m.Block(t.Context())
	return err
}

func succeed(context.Context) error { return nil }

// callInFlux returns a Flux that has no element unless fn succeeds.
func callInFlux(fn func(context.Context) error) flux.Flux[int] {
	return flux.Range(0, 2).TryMap(func(ctx context.Context, i int) (int, error) {
		if i > 0 {
			return i, nil
		}
		return i, fn(ctx)
	})
}

func fail(context.Context) error { return errDown }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// captureLog returns what the default logger prints until the test ends.
func captureLog(t *testing.T) *strings.Builder {
	printed, before := new(strings.Builder), log.Writer()
	log.SetOutput(printed)
	t.Cleanup(func() { log.SetOutput(before) })
	return printed
}

func assertIdle(t *testing.T, guard resilience.Guard) {
	t.Helper()
	synctest.Wait()
	assert.Zero(t, guard.Stats().InUse, "in use")
	assert.Zero(t, guard.Stats().Waiting, "waiting")
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for want, call := range map[string]func(){
		"NewBulkhead: permits is 0":      func() { resilience.NewBulkhead("b", 0, 0) },
		"NewBulkhead: maxWait is -1ms":   func() { resilience.NewBulkhead("b", 1, -ms) },
		"Resize: permits is 0":           func() { resilience.NewBulkhead("b", 1, 0).Resize(0) },
		"NewRateLimit: perSecond is 0":   func() { resilience.NewRateLimit("r", 0, 1, 0) },
		"NewBreaker: name is empty":      func() { resilience.NewBreaker("", 1, ms) },
		"FailureRatio: ratio is 2":       func() { resilience.FailureRatio(2, ms) },
		"NewBackoff: first is -1ms":      func() { resilience.NewBackoff(1, -ms) },
		"NewBackoff: option 1 is zero":   func() { resilience.NewBackoff(1, 0, resilience.BackoffOption{}) },
		"NewBreaker: option 2 is zero":   func() { resilience.NewBreaker("b", 1, ms, resilience.Probes(1), resilience.BreakerOption{}) },
		"NewBulkhead: option 1 is zero":  func() { resilience.NewBulkhead("b", 1, 0, resilience.BulkheadOption{}) },
		"NewHedge: option 1 is zero":     func() { resilience.NewHedge(1, ms, resilience.HedgeOption{}) },
		"NewHedge: delay is 0s":          func() { resilience.NewHedge(1, 0) },
		"NewBudget: ratio is -1":         func() { resilience.NewBudget(-1, 0) },
		"RetryBudget: budget is nil":     func() { resilience.RetryBudget(nil) },
		"a Budget must come from":        func() { resilience.HedgeBudget(new(resilience.Budget)) },
		"OnRetry: hook is nil":           func() { resilience.OnRetry(nil) },
		"OnStateChange: listener is nil": func() { resilience.OnStateChange(nil) },
		"NewKeyed: newGuard is nil":      func() { resilience.NewKeyed[int, resilience.Guard]("k", 1, ms, nil) },
		"NewBatcher: load is nil":        func() { resilience.NewBatcher[int, int]("b", 1, ms, nil) },
		"NewBackoff: MaxDelay is 1ms":    func() { resilience.NewBackoff(1, time.Second, resilience.MaxDelay(ms)) },
		"Jitter: part is 1.5, want from": func() { resilience.Jitter(1.5) },
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				err, _ := recover().(error)
				assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
				assert.ErrorContains(t, err, want)
			}()
			call()
		})
	}
	assert.ErrorIs(t, run(t, mono.Just(1).Guard(nil)), millrace.ErrInvalidArgument)
	assert.ErrorIs(t, run(t, mono.Just(1).RetryBackoff(resilience.Backoff{})), millrace.ErrInvalidArgument)
}
