package single

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

var errPlanted = errors.New("planted")

// results is a Cont that records each time it is resumed.
type results []result[int]

func (r *results) Resume(v int, err error) Step {
	*r = append(*r, result[int]{v, err})
	return nil
}

func newScope(t *testing.T) *scope.Scope {
	root := new(scope.Root)
	root.Init(t.Context(), scope.Stoppable, scope.IdleFunc(nil))
	return &root.Scope
}

func start(sc *scope.Scope, n *Node[int]) *results {
	got := new(results)
	Drive(n.Start(sc, got), Worker{})
	return got
}

func supplied(fn func() int) *Node[int] { return Func[int](Supplier[int](fn)) }

func doubled(src *Node[int]) *Node[int] {
	return Transform[int, int]("TryMap", src, rule.TryMap[int, int](func(_ context.Context, v int) (int, error) { return 2 * v, nil }))
}

func TestOnlyDriveRunsCallbacks(t *testing.T) {
	calls, got := 0, new(results)
	first := doubled(supplied(func() int { calls++; return 1 })).Start(newScope(t), got)
	assert.Zero(t, calls)
	Drive(first, Worker{})
	assert.Equal(t, &results{{v: 2}}, got)
}

func TestOverlappingRunsOfOneNodeKeepApart(t *testing.T) {
	calls := 0
	node := DefaultIfEmpty(doubled(supplied(func() int { calls++; return calls })), -1)
	var a, b results
	first, second := node.Start(newScope(t), &a), node.Start(newScope(t), &b)
	Drive(second, Worker{})
	Drive(first, Worker{})
	assert.Equal(t, results{{v: 4}}, a)
	assert.Equal(t, results{{v: 2}}, b)
}

func TestAFrameDropsItsReferencesWhenItEnds(t *testing.T) {
	node := doubled(Just(1))
	start(newScope(t), node)
	stage, ok := node.Operator().(*transform[int, int, rule.TryMap[int, int]])
	require.True(t, ok)
	assert.True(t, node.claimed.Load())
	assert.Zero(t, stage.apply.frame)
	assert.Zero(t, stage.apply.input)
}

func TestAPanicOrAGoexitResumesTheContOnce(t *testing.T) {
	for name, leave := range map[string]func(){"panic": func() { panic(errPlanted) }, "Goexit": runtime.Goexit} {
		var got results
		var driver sync.WaitGroup
		driver.Go(func() { Drive(doubled(supplied(func() int { leave(); return 1 })).Start(newScope(t), &got), Worker{}) })
		driver.Wait()
		require.Len(t, got, 1, name)
		assert.ErrorAs(t, got[0].err, new(*millrace.PanicError), name)
	}
}

func TestAValueWhoseScopeHasEndedIsDiscarded(t *testing.T) {
	sc := newScope(t)
	var discarded []any
	hooked := sc.WithDiscardHook(scope.DiscardFunc(func(v any, _ millrace.DiscardReason) bool {
		discarded = append(discarded, v)
		return true
	}))
	for _, node := range []*Node[int]{
		supplied(func() int { sc.Stop(errPlanted); return 1 }),
		supplied(func() int { return 2 }), // is not called
		Just(3),
	} {
		assert.Equal(t, &results{{err: errPlanted}}, start(hooked, doubled(node)))
	}
	assert.Equal(t, []any{1, 3}, discarded)
}

func TestAHopThatWaitsLeavesTheQueueWhenItsScopeEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, sc := pool.New(pool.Config{Workers: 1, Queue: 1}), newScope(t)
		require.NoError(t, p.SubmitFunc(func() { <-t.Context().Done() }))
		got := start(sc, SubscribeOn(supplied(func() int { return 1 }), &pool.Target{Pool: p}))
		require.Equal(t, 1, p.Stats().Queued)
		sc.Stop(errPlanted)
		assert.Equal(t, &results{{err: errPlanted}}, got)
		assert.Zero(t, p.Stats().Queued)
	})
}

func TestAHopToItsOwnPoolYieldsToATaskThatWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := &pool.Target{Pool: pool.New(pool.Config{Workers: 1, Queue: 9})}
		var order []string
		first := SubscribeOn(supplied(func() int {
			assert.NoError(t, target.Schedule(func() { order = append(order, "waiting") }))
			return 1
		}), target)
		second := SubscribeOn(supplied(func() int { order = append(order, "second"); return 2 }), target)
		_, err := Block(t.Context(), Then(first, second))
		require.NoError(t, err)
		assert.Equal(t, []string{"waiting", "second"}, order)
	})
}

func TestTheWorkOrTheClockResumesTheContButNeverBoth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 100 {
			discarded := 0
			sc := newScope(t).WithDiscardHook(scope.DiscardFunc(func(any, millrace.DiscardReason) bool {
				discarded++
				return true
			}))
			got := start(sc, Timeout(supplied(func() int { time.Sleep(time.Second); return 1 }), time.Second))
			synctest.Wait()
			require.Len(t, *got, 1)
			require.Equal(t, (*got)[0].err != nil, discarded == 1)
		}
	})
}

func TestACallbackEndsOnceWithItsFirstAnswer(t *testing.T) {
	var discarded []any
	sc := newScope(t).WithDiscardHook(scope.DiscardFunc(func(v any, _ millrace.DiscardReason) bool {
		discarded = append(discarded, v)
		return true
	}))
	var ctx context.Context
	var done func(int, error)
	got := start(sc, Callback(func(given context.Context, answer func(int, error)) { ctx, done = given, answer }))
	require.Empty(t, *got)
	require.NoError(t, ctx.Err())
	done(1, nil)
	done(2, nil)
	assert.Equal(t, &results{{v: 1}}, got)
	assert.Equal(t, []any{2}, discarded)
	assert.Error(t, ctx.Err())

	got = start(sc, Callback(func(_ context.Context, done func(int, error)) {
		done(3, nil)
		panic(errPlanted)
	}))
	require.Len(t, *got, 1)
	require.ErrorIs(t, (*got)[0].err, errPlanted)
	assert.Equal(t, []any{2, 3}, discarded)
}
