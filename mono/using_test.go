package mono_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	millracectx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// A usingTrial notes what happens in one run, and when.
type usingTrial struct {
	began  time.Time
	pool   *schedulers.Pool
	mu     sync.Mutex
	events []string
}

func (u *usingTrial) note(what ...any) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.events = append(u.events, fmt.Sprintln(time.Since(u.began), what))
}

// A usingPart is a way to acquire, to use or to release. Each takes a time of its own, so that no two ends race.
type usingPart func(u *usingTrial, call func(context.Context) (int, error), took time.Duration) number

func stubborn(call func(context.Context) (int, error), took time.Duration) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		time.Sleep(took)
		return call(ctx)
	}
}

type intCall = func(context.Context) (int, error)

var usingParts = map[string]usingPart{
	"in place": func(_ *usingTrial, call intCall, _ time.Duration) number { return mono.FromFunc(call) },
	"empty":    func(*usingTrial, intCall, time.Duration) number { return mono.Empty[int]() },
	"slow":     func(_ *usingTrial, call intCall, took time.Duration) number { return mono.Go(stubborn(call, took)) },
	"delayed": func(u *usingTrial, call intCall, took time.Duration) number {
		return mono.FromFunc(call).DelaySubscription(took).PublishOn(u.pool)
	},
	"late": func(_ *usingTrial, call intCall, took time.Duration) number {
		return mono.Go(stubborn(call, took)).Timeout(took / 2)
	},
	"fails": func(_ *usingTrial, _ intCall, took time.Duration) number {
		return mono.Error[int](fmt.Errorf("failure %v", took))
	},
	"panics": func(_ *usingTrial, _ intCall, took time.Duration) number { panic(took) },
	"exits": func(*usingTrial, intCall, time.Duration) number {
		return mono.Go(func(context.Context) (int, error) { runtime.Goexit(); return 0, nil })
	},
}

func cutAfter(d time.Duration) func(*usingTrial, number) number {
	return func(_ *usingTrial, m number) number { return m.Timeout(d) }
}

func cancelAfter(d time.Duration) func(*usingTrial, number) number {
	return func(_ *usingTrial, m number) number { return m.Take(d) }
}

var belowUsing = map[string]func(*usingTrial, number) number{
	"nothing":          func(_ *usingTrial, m number) number { return m },
	"Retry":            func(_ *usingTrial, m number) number { return m.Retry(1) },
	"SubscribeOn":      func(u *usingTrial, m number) number { return m.SubscribeOn(u.pool) },
	"an early timeout": cutAfter(3 * time.Second),
	"a later timeout":  cutAfter(33 * time.Second),
	"the last timeout": cutAfter(333 * time.Second),
	"an early cancel":  cancelAfter(3 * time.Second),
	"a later cancel":   cancelAfter(33 * time.Second),
	"the last cancel":  cancelAfter(333 * time.Second),
	"a failing sibling": func(_ *usingTrial, m number) number {
		return m.ZipWith(mono.Error[int](errors.New("sibling")).DelaySubscription(33*time.Second), add)
	},
}

type usingOperator func(acquire number, use func(int) number, release func(int, error) number) number

func runUsing(t *testing.T, using usingOperator, acquire, use, release usingPart, below func(*usingTrial, number) number) (events []string) {
	synctest.Test(t, func(t *testing.T) {
		u := &usingTrial{began: time.Now(), pool: schedulers.NewBoundedElastic("io", 4, 16)}
		defer u.pool.Close()
		step := func(name string, v int) intCall {
			return func(ctx context.Context) (int, error) {
				u.note(name, ctx.Err())
				return v, nil
			}
		}
		m := using(
			mono.Defer(func(context.Context) number { return acquire(u, step("acquire", 1), 10*time.Second) }),
			func(int) number { return use(u, step("use", 2), 100*time.Second) },
			func(resource int, outcome error) number {
				u.note("told", resource, outcome)
				return release(u, step("release", 3), 1000*time.Second)
			})
		m = m.DoOnDiscardReason(func(v int, why millrace.DiscardReason) { u.note("discarded", v, why) })
		ctx := millracectx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { u.note("dropped", err) })
		u.note(below(u, m).Block(ctx))
		time.Sleep(time.Hour)
		synctest.Wait()
		events = slices.Sorted(slices.Values(u.events))
	})
	return events
}

func TestUsingDoesWhatTheFluxOperatorDoes(t *testing.T) {
	block := func(m number) intCall { return m.Block }
	releaseBy := func(release func(int, error) number) func(context.Context, int) error {
		return func(ctx context.Context, resource int) error {
			_, err := release(resource, nil).Block(ctx)
			return err
		}
	}
	pairs := map[string][2]usingOperator{
		"UsingWhen": {mono.UsingWhen[int, int, int], func(acquire number, use func(int) number, release func(int, error) number) number {
			return flux.UsingWhen(acquire, use, release).SingleOrEmpty()
		}},
		"Using": {func(acquire number, use func(int) number, release func(int, error) number) number {
			return mono.Using(block(acquire), use, releaseBy(release))
		}, func(acquire number, use func(int) number, release func(int, error) number) number {
			return flux.Using(block(acquire), use, releaseBy(release)).SingleOrEmpty()
		}},
	}
	for name, pair := range pairs {
		for a, acquire := range usingParts {
			for u, use := range usingParts {
				for r, release := range usingParts {
					for b, below := range belowUsing {
						assert.Equal(t, runUsing(t, pair[1], acquire, use, release, below), runUsing(t, pair[0], acquire, use, release, below),
							"%s: acquire %s, use %s, release %s, and %s below", name, a, u, r, b)
					}
				}
			}
		}
	}
}

func TestTheContextOfAcquireEndsAfterTheRelease(t *testing.T) {
	acquire := func(ctx context.Context) (context.Context, error) { return ctx, nil }
	var held context.Context
	use := func(ctx context.Context) number { held = ctx; return mono.Just(1) }
	for name, m := range map[string]number{
		"Using": mono.Using(acquire, use, func(_, ctx context.Context) error { return ctx.Err() }),
		"UsingWhen": mono.UsingWhen(mono.Go(acquire), use, func(ctx context.Context, _ error) number {
			return mono.Go(func(context.Context) (int, error) { return 0, ctx.Err() })
		}),
	} {
		_, err := m.Block(t.Context())
		require.NoError(t, err, name)
		assert.ErrorIs(t, held.Err(), context.Canceled, name)
	}
}

func TestATimeoutDoesNotWaitForTheReleaseOfWorkThatItInterrupts(t *testing.T) {
	for name, work := range map[string]number{
		"Never":     mono.Never[int](),
		"a delay":   mono.Just(1).DelayElement(time.Hour),
		"a backoff": mono.Error[int](errConflict).RetryBackoff(resilience.NewBackoff(1, time.Hour)),
	} {
		synctest.Test(t, func(t *testing.T) {
			var released atomic.Int32
			use := func(int) number { return work }
			release := func(context.Context, int) error {
				time.Sleep(time.Minute)
				released.Add(1)
				return nil
			}
			for _, timed := range []number{
				mono.Using(connect, use, release).Timeout(time.Second),
				flux.Using(connect, use, release).Timeout(time.Second).Last(),
			} {
				began := time.Now()
				_, err := timed.Block(t.Context())
				assert.ErrorIs(t, err, millrace.ErrTimeout, name)
				assert.Equal(t, time.Second, time.Since(began), name)
			}
			time.Sleep(time.Hour)
			assert.EqualValues(t, 2, released.Load(), name)
		})
	}
}

// The end of a quick call can reach the goroutine of Block while that is still subscribing.
func TestATimeoutDoesNotWaitForTheReleaseAfterAQuickCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		use := func(int) number { return mono.FromFunc(connect).SubscribeOn(schedulers.FromExecutor("eager", eager)) }
		release := func(context.Context, int) error { time.Sleep(time.Minute); return nil }
		began := time.Now()
		_, err := flux.Using(connect, use, release).Timeout(time.Second).ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Equal(t, time.Second, time.Since(began))
		time.Sleep(time.Hour)
	})
}

// eager returns only when its task, on a goroutine of its own, has.
func eager(task func()) error {
	var done sync.WaitGroup
	done.Go(task)
	done.Wait()
	return nil
}
