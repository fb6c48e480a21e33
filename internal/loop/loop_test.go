package loop_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

func machine(setup func(*loop.Machine[int]) (step func())) *stream.Plan[int] {
	return loop.NewMachine(meta.Stage{Name: "Test"}, setup)
}

func forwarding(src *stream.Plan[int], prefetch int) *stream.Plan[int] {
	return machine(func(m *loop.Machine[int]) func() {
		in := m.Open(src, prefetch)
		return func() {
			if in.Forward(&m.Outlet); in.Done() {
				m.Close(nil)
			}
		}
	})
}

func TestPostedFunctionsRunOneAtATimeAndInOrder(t *testing.T) {
	lp := loop.NewShared()
	lp.Step = func() {}
	var next [4]int // only the gate guards it
	total := 0
	var posters sync.WaitGroup
	for poster := range next {
		posters.Go(func() {
			for i := range 2000 {
				lp.Post(func() {
					assert.Equal(t, next[poster], i)
					next[poster]++
					total++
				})
			}
		})
	}
	posters.Wait()
	assert.Equal(t, 8000, total)
}

func TestAnInletHoldsOnlyWhatItRequestedAndDiscardsWhatIsNotTaken(t *testing.T) {
	r := attach(t, forwarding(stream.Map("Map", stages.Range(0, 100), func(v int) int { return v }), 8))
	r.Request(1)
	assert.Equal(t, []int{0}, r.elements)
	r.Cancel()
	assert.Equal(t, []any{1, 2, 3, 4, 5, 6, 7}, r.discarded)
	assert.Len(t, r.ends, 1)
}

func TestAnOutletSendsOnlyWhatWasRequestedAndEndsOnce(t *testing.T) {
	r := attach(t, forwarding(stages.Range(0, 3), 8))
	r.Request(2)
	assert.Equal(t, []int{0, 1}, r.elements)
	assert.Empty(t, r.ends)
	r.Request(2)
	r.Cancel()
	assert.Equal(t, []int{0, 1, 2}, r.elements)
	assert.Equal(t, []error{nil}, r.ends)
}

func TestASourceThatBlocksHoldsBackNoTimer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blocking := stream.Map("Map", stages.Range(0, 1), func(v int) int { time.Sleep(time.Hour); return v })
		began, rangAfter := time.Now(), time.Duration(0)
		_, err := stream.ToSlice(t.Context(), machine(func(m *loop.Machine[int]) func() {
			m.Open(blocking, 1)
			timer := m.NewTimer()
			m.OnStart = func() { timer.Start(time.Second) }
			return func() {
				if timer.Due() {
					rangAfter = time.Since(began)
					m.Close(nil)
				}
			}
		}))
		require.NoError(t, err)
		assert.Equal(t, time.Second, rangAfter)
		assert.Equal(t, time.Hour, time.Since(began), "the Scope is held until the upstream has ended")
	})
}

func TestAPanicInStepClosesTheLoop(t *testing.T) {
	var closes []error
	r := attach(t, machine(func(m *loop.Machine[int]) func() {
		m.OnClose = func(outcome error) { closes = append(closes, outcome) }
		return func() { panic(errPlanted) }
	}))
	r.Request(1)
	require.Len(t, r.ends, 1)
	assert.ErrorIs(t, r.ends[0], errPlanted)
	assert.Equal(t, r.ends, closes)
}

func TestALoopWithASchedulerRunsThereWhoeverWakesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := &pool.Target{Pool: pool.New(pool.Config{Name: "cpu", Workers: 1, Queue: 9, NonBlocking: true})}
		r := attach(t, loop.PublishOn(stages.Range(0, 3), target, 2))
		r.during = func() { assert.ErrorContains(t, new(pool.Caller).MayBlock("Block", true), `"cpu"`) }
		for range 3 {
			r.Request(1)
			synctest.Wait()
		}
		assert.Equal(t, []int{0, 1, 2}, r.elements)
	})
}

func TestTheResultOfACallIsTakenOrDiscarded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := single.Func[int](single.Fallible[int](func(context.Context) (int, error) { time.Sleep(time.Second); return 7, nil }))
		plan := machine(func(m *loop.Machine[int]) func() {
			call := new(loop.Call[int])
			call.Attach(&m.Loop)
			m.OnStart = func() { call.Run(single.SubscribeOn(slow, pool.Goroutines).Start(m.InnerScope(), call)) }
			return func() {
				if call.Ready() && m.Wanted() {
					m.Emit(call.Take())
					m.Close(nil)
				}
			}
		})
		wanted, early, late := attach(t, plan), attach(t, plan), attach(t, plan)
		wanted.Request(1)
		early.Request(1)
		late.Request(0)
		synctest.Wait()
		early.Cancel()
		time.Sleep(time.Minute)
		synctest.Wait()
		late.Cancel()
		assert.Equal(t, []int{7}, wanted.elements)
		assert.Empty(t, wanted.discarded)
		assert.Equal(t, []any{7}, early.discarded)
		assert.Equal(t, []any{7}, late.discarded)
	})
}

func TestAMailboxKeepsItsBoundAndDiscardsTheRest(t *testing.T) {
	for dropOldest, want := range map[bool][]any{false: {2, 3, 4, 0, 1}, true: {0, 1, 2, 3, 4}} {
		r := attach(t, machine(func(m *loop.Machine[int]) func() {
			m.OpenMailbox(stages.Range(0, 5), loop.MailboxLimits[int]{Size: 2, DropOldest: dropOldest})
			return func() {}
		}))
		r.Request(0)
		assert.Equal(t, want[:3], r.discarded)
		r.Cancel()
		assert.Equal(t, want, r.discarded)
	}
}
