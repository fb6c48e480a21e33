package flux_test

import (
	"context"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
)

// MapAsync deals short calls to shifts while that is faster. On a bubble's clock, the consumer decides if it is.

const (
	beforeShifts = 2048               // calls
	withShifts   = beforeShifts + 900 // within their first lap
)

var asyncMappers = map[string]func(flux.Flux[int], callFunc, int) flux.Flux[int]{
	"MapAsync":          fanOuts["MapAsync"],
	"MapAsyncUnordered": fanOuts["MapAsyncUnordered"],
	"MapAsyncByKey": func(f flux.Flux[int], call callFunc, n int) flux.Flux[int] {
		return f.MapAsyncByKey(func(i int) int { return i }, call, n)
	},
}

// A pacer takes 2 µs for an element, and 1 µs from when shifts are first tried.
type pacer struct{ sawShift bool }

// newPacer fails the test if shifts never came into it.
func newPacer(t *testing.T, cores int) *pacer {
	p, before := new(pacer), runtime.GOMAXPROCS(cores)
	t.Cleanup(func() {
		runtime.GOMAXPROCS(before)
		assert.True(t, p.sawShift)
	})
	return p
}

func (p *pacer) pace(f flux.Flux[int]) flux.Flux[int] {
	seen := 0
	return f.DoOnNext(func(int) {
		if seen++; seen%64 != 0 {
			return
		}
		if time.Sleep(64 * time.Microsecond); seen <= beforeShifts {
			time.Sleep(64 * time.Microsecond)
		} else if !p.sawShift {
			p.sawShift = strings.Contains(string(debug.Stack()), "(*shift).Run")
		}
	})
}

func TestACallThatBlocksItsShiftHoldsNothingBack(t *testing.T) {
	consumer := newPacer(t, 2)
	for name, mapAsync := range asyncMappers {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const meetAt, concurrency = withShifts - 100, 16
				var meeting sync.WaitGroup
				meeting.Add(concurrency)
				delivered := make([]chan struct{}, withShifts)
				for i := range delivered {
					delivered[i] = make(chan struct{})
				}
				err := consumer.pace(mapAsync(flux.Range(0, withShifts), func(_ context.Context, i int) (int, error) {
					if i >= meetAt && i < meetAt+concurrency {
						meeting.Done()
						meeting.Wait()
					} else if i%37 == 1 {
						<-delivered[i-1]
					}
					return i, nil
				}, concurrency)).ForEach(t.Context(), func(i int) error {
					close(delivered[i])
					return nil
				})
				require.NoError(t, err)
			})
		})
	}
}

func TestAnErrorInAShiftIsNotOvertakenByTheCallsThatItCancels(t *testing.T) {
	consumer := newPacer(t, 2)
	for name, mapAsync := range asyncMappers {
		for last := withShifts - 64; last < withShifts-48; last++ {
			synctest.Test(t, func(t *testing.T) {
				// While the consumer sits on one result, a second waits in some shift, and then a call fails.
				delays := map[int]time.Duration{last: time.Second, last + 12: 2 * time.Second, last + 1: 3 * time.Second}
				err := consumer.pace(mapAsync(flux.Range(0, withShifts), func(ctx context.Context, i int) (int, error) {
					switch time.Sleep(delays[i]); {
					case i == last+1:
						return 0, errPlanted
					case i > last && delays[i] == 0:
						<-ctx.Done()
					}
					return i, ctx.Err()
				}, 16)).ForEach(t.Context(), func(i int) error {
					if i == last {
						time.Sleep(time.Minute)
					}
					return nil
				})
				assert.ErrorIs(t, err, errPlanted, name)
			})
		}
	}
}

func TestShiftsAccountForEveryElementHoweverTheyEnd(t *testing.T) {
	consumer := newPacer(t, 4)
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom([]string{"MapAsync", "MapAsyncUnordered", "MapAsyncByKey"}).Draw(rt, "operator")
		ending := rapid.SampledFrom([]string{"fail", "panic", "exit", "cancel", "consumer fail", "consumer exit"}).Draw(rt, "ending")
		concurrency, at := rapid.IntRange(8, 70).Draw(rt, "concurrency"), rapid.IntRange(beforeShifts+300, withShifts-1).Draw(rt, "at")
		var (
			unaccounted [withShifts]atomic.Int32
			calls       peakGauge
			err         error
		)
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancelCause(streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) {
				assert.Equal(t, "consumer exit", ending, "only a Goexit, which each stage meets in turn, is told twice: %v", err)
			}))
			defer cancel(nil)
			source := flux.Range(0, withShifts).DoOnNext(func(i int) { unaccounted[i].Add(1) })
			mapped := asyncMappers[name](source, func(_ context.Context, i int) (int, error) {
				defer calls.enter()()
				if i == at {
					return i, endCall(ending, cancel)
				}
				return i, nil
			}, concurrency)
			err = consumer.pace(mapped).DoOnDiscard(func(i int) { unaccounted[i].Add(-1) }).ForEach(ctx, func(i int) error {
				unaccounted[i].Add(-1)
				if ending, ok := strings.CutPrefix(ending, "consumer "); ok && i == at {
					return endCall(ending, cancel)
				}
				return nil
			})
		})
		if strings.Contains(ending, "exit") || ending == "panic" {
			require.ErrorAs(rt, err, new(*millrace.PanicError))
		} else {
			require.ErrorIs(rt, err, errPlanted)
		}
		require.Zero(rt, calls.now)
		require.LessOrEqual(rt, calls.peak, concurrency)
		for i := range unaccounted {
			require.Zero(rt, unaccounted[i].Load(), "element %d", i)
		}
	})
}

func endCall(ending string, cancel context.CancelCauseFunc) error {
	switch ending {
	case "fail":
		return errPlanted
	case "panic":
		panic("planted")
	case "exit":
		runtime.Goexit()
	case "cancel":
		cancel(errPlanted)
	}
	return nil
}
