package resilience_test

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

// A table doubles its keys, in a second.
type table struct {
	mu      sync.Mutex
	batches [][]int
	ended   []error
}

func (s *table) load(ctx context.Context, keys []int) (map[int]int, error) {
	err := sleep(ctx, time.Second)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batches, s.ended = append(s.batches, keys), append(s.ended, err)
	values := map[int]int{}
	for _, key := range keys {
		values[key] = 2 * key
	}
	return values, err
}

type batcher = resilience.Batcher[int, int]

// A lookUp starts a lookup, and returns the function that waits for it.
type lookUp func(context.Context, *batcher, int) func() (int, error)

func eachLookUp(t *testing.T, test func(*testing.T, lookUp)) {
	for name, load := range map[string]func(*batcher, context.Context, int) (int, error){
		"plain": (*batcher).Load,
		"mono": func(b *batcher, ctx context.Context, key int) (int, error) {
			return mono.FromBatcher(b, key).Block(ctx)
		},
		"callback": func(b *batcher, ctx context.Context, key int) (value int, failure error) {
			done := make(chan struct{})
			if err := b.LoadFunc(ctx, key, func(v int, err error) { value, failure = v, err; close(done) }); err != nil {
				return 0, err
			}
			<-done
			return value, failure
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				test(t, func(ctx context.Context, b *batcher, key int) func() (int, error) {
					var value int
					var err error
					var caller sync.WaitGroup
					caller.Go(func() { value, err = load(b, ctx, key) })
					synctest.Wait()
					return func() (int, error) { caller.Wait(); return value, err }
				})
			})
		})
	}
}

func errorOf(result func() (int, error)) error {
	_, err := result()
	return err
}

func assertValue(t *testing.T, want int, result func() (int, error)) {
	t.Helper()
	got, err := result()
	assert.NoError(t, err)
	assert.Equal(t, want, got)
}

func TestAThousandLookupsMakeTenCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var db table
		b := resilience.NewBatcher("users", 100, 5*ms, db.load)
		var callers sync.WaitGroup
		for key := range 1000 {
			callers.Go(func() { assertValue(t, 2*key, func() (int, error) { return b.Load(t.Context(), key) }) })
		}
		callers.Wait()
		assert.Len(t, db.batches, 10)
	})
}

func TestEqualKeysAreJoinedAndAPartialBatchGoesAfterTheWait(t *testing.T) {
	eachLookUp(t, func(t *testing.T, look lookUp) {
		var db table
		b, began := resilience.NewBatcher("users", 3, 5*ms, db.load), time.Now()
		first, second, third := look(t.Context(), b, 7), look(t.Context(), b, 3), look(t.Context(), b, 7)
		assertValue(t, 14, first)
		assertValue(t, 6, second)
		assertValue(t, 14, third)
		assert.Equal(t, [][]int{{7, 3}}, db.batches)
		assert.Equal(t, 1005*ms, time.Since(began))
	})
}

func TestEachCallerGetsItsOwnResult(t *testing.T) {
	eachLookUp(t, func(t *testing.T, look lookUp) {
		b := resilience.NewBatcher("users", 3, ms, func(context.Context, []int) (map[int]int, error) {
			return map[int]int{1: 10}, resilience.PartialError[int]{2: errDown}
		})
		found, failed, missing := look(t.Context(), b, 1), look(t.Context(), b, 2), look(t.Context(), b, 3)
		assertValue(t, 10, found)
		assert.Same(t, errDown, errorOf(failed))
		assert.ErrorIs(t, errorOf(missing), millrace.ErrEmpty)
	})
}

func TestALoadThatDoesNotSucceedFailsEveryCaller(t *testing.T) {
	for want, end := range map[string]func(){"down": func() {}, "panic: boom": func() { panic("boom") }, "Goexit": runtime.Goexit} {
		eachLookUp(t, func(t *testing.T, look lookUp) {
			b := resilience.NewBatcher("users", 2, ms, func(context.Context, []int) (map[int]int, error) {
				end()
				return map[int]int{1: 1}, errDown
			})
			first, second := look(t.Context(), b, 1), look(t.Context(), b, 2)
			assert.ErrorContains(t, errorOf(first), want)
			assert.ErrorContains(t, errorOf(second), want)
			assert.NoError(t, b.Shutdown(t.Context()))
		})
	}
}

func TestACallerThatLeavesHarmsNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		patience time.Duration
		want     []int
	}{"before the load": {ms, []int{1}}, "during the load": {100 * ms, []int{1, 2}}} {
		t.Run(name, func(t *testing.T) {
			eachLookUp(t, func(t *testing.T, look lookUp) {
				var db table
				b, began := resilience.NewBatcher("users", 10, 5*ms, db.load), time.Now()
				ctx, cancel := context.WithTimeout(t.Context(), c.patience)
				defer cancel()
				same, other, stays := look(ctx, b, 1), look(ctx, b, 2), look(t.Context(), b, 1)
				assert.ErrorIs(t, errorOf(same), context.DeadlineExceeded)
				assert.ErrorIs(t, errorOf(other), context.DeadlineExceeded)
				assert.Equal(t, c.patience, time.Since(began))
				assertValue(t, 2, stays)
				assert.Equal(t, [][]int{c.want}, db.batches)
			})
		})
	}
}

func TestALoadThatNobodyWantsIsSkippedOrCancelled(t *testing.T) {
	for patience, want := range map[time.Duration][]error{ms: nil, 100 * ms: {context.Canceled}} {
		eachLookUp(t, func(t *testing.T, look lookUp) {
			var db table
			b := resilience.NewBatcher("users", 10, 5*ms, db.load)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			assert.Error(t, errorOf(look(ctx, b, 1)))
			synctest.Wait() // a Mono withdraws its key on another goroutine, which Shutdown could overtake
			assert.NoError(t, b.Shutdown(t.Context()))
			assert.Equal(t, want, db.ended)
		})
	}
}

func TestNoCallerIsLeftWaitingAtShutdown(t *testing.T) {
	for grace, want := range map[time.Duration]error{time.Minute: nil, ms: resilience.ErrClosed} {
		eachLookUp(t, func(t *testing.T, look lookUp) {
			b, began := resilience.NewBatcher("users", 100, time.Hour, new(table).load), time.Now()
			var results []func() (int, error)
			for key := range 250 {
				results = append(results, look(t.Context(), b, key))
			}
			ctx, cancel := context.WithTimeout(t.Context(), grace)
			defer cancel()
			assert.Equal(t, want == nil, b.Shutdown(ctx) == nil)
			for _, result := range results {
				assert.ErrorIs(t, errorOf(result), want)
			}
			assert.Equal(t, min(grace, time.Second), time.Since(began))
			assert.ErrorIs(t, errorOf(look(t.Context(), b, 1)), resilience.ErrClosed)
		})
	}
}

func TestCloseFailsTheOpenBatchWithoutALoad(t *testing.T) {
	eachLookUp(t, func(t *testing.T, look lookUp) {
		var db table
		b := resilience.NewBatcher("users", 10, time.Hour, db.load)
		waiting := look(t.Context(), b, 1)
		b.Close()
		assert.ErrorIs(t, errorOf(waiting), resilience.ErrClosed)
		assert.NoError(t, b.Shutdown(t.Context()))
		assert.Empty(t, db.batches)
	})
}
