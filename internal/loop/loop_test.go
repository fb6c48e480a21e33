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
	"github.com/millrace-go/millrace/internal/stagetest"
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
	r := stagetest.Attach(t, forwarding(stream.Map("Map", stages.Range(0, 100), func(v int) int { return v }), 8))
	r.Request(1)
	assert.Equal(t, []int{0}, r.Elements)
	r.Cancel()
	assert.Equal(t, []any{1, 2, 3, 4, 5, 6, 7}, r.Discarded)
	assert.Len(t, r.Ends, 1)
}

func TestAnOutletSendsOnlyWhatWasRequestedAndEndsOnce(t *testing.T) {
	r := stagetest.Attach(t, forwarding(stages.Range(0, 3), 8))
	r.Request(2)
	assert.Equal(t, []int{0, 1}, r.Elements)
	assert.Empty(t, r.Ends)
	r.Request(2)
	r.Cancel()
	assert.Equal(t, []int{0, 1, 2}, r.Elements)
	assert.Equal(t, []error{nil}, r.Ends)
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
	r := stagetest.Attach(t, machine(func(m *loop.Machine[int]) func() {
		m.OnClose = func(outcome error) { closes = append(closes, outcome) }
		return func() { panic(stagetest.ErrPlanted) }
	}))
	r.Request(1)
	require.Len(t, r.Ends, 1)
	assert.ErrorIs(t, r.Ends[0], stagetest.ErrPlanted)
	assert.Equal(t, r.Ends, closes)
}

func TestALoopWithASchedulerRunsThereWhoeverWakesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target := &pool.Target{Pool: pool.New(pool.Config{Name: "cpu", Workers: 1, Queue: 9, NonBlocking: true})}
		r := stagetest.Attach(t, loop.PublishOn(stages.Range(0, 3), target, 2))
		r.During = func() { assert.ErrorContains(t, new(pool.Caller).MayBlock("Block", true), `"cpu"`) }
		for range 3 {
			r.Request(1)
			synctest.Wait()
		}
		assert.Equal(t, []int{0, 1, 2}, r.Elements)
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
		wanted, early, late := stagetest.Attach(t, plan), stagetest.Attach(t, plan), stagetest.Attach(t, plan)
		wanted.Request(1)
		early.Request(1)
		late.Request(0)
		synctest.Wait()
		early.Cancel()
		time.Sleep(time.Minute)
		synctest.Wait()
		late.Cancel()
		assert.Equal(t, []int{7}, wanted.Elements)
		assert.Empty(t, wanted.Discarded)
		assert.Equal(t, []any{7}, early.Discarded)
		assert.Equal(t, []any{7}, late.Discarded)
	})
}

func TestAMailboxKeepsItsBoundAndDiscardsTheRest(t *testing.T) {
	for dropOldest, want := range map[bool][]any{false: {2, 3, 4, 0, 1}, true: {0, 1, 2, 3, 4}} {
		r := stagetest.Attach(t, machine(func(m *loop.Machine[int]) func() {
			m.OpenMailbox(stages.Range(0, 5), loop.MailboxLimits[int]{Size: 2, DropOldest: dropOldest})
			return func() {}
		}))
		r.Request(0)
		assert.Equal(t, want[:3], r.Discarded)
		r.Cancel()
		assert.Equal(t, want, r.Discarded)
	}
}
