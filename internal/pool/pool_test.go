package pool

import (
	"context"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A probe is a Task that records what became of it.
type probe struct {
	Task
	runs, rejections atomic.Int32
}

func newProbe() *probe {
	p := new(probe)
	p.Job = p
	return p
}

func (p *probe) Run()         { p.runs.Add(1) }
func (p *probe) Reject(error) { p.rejections.Add(1) }

func (p *probe) fate() [2]int32 { return [2]int32{p.runs.Load(), p.rejections.Load()} }

var ran, rejected, untouched = [2]int32{1, 0}, [2]int32{0, 1}, [2]int32{}

// occupy fills one slot of p until free is called.
func occupy(t *testing.T, p *Pool) (free func()) {
	done := make(chan struct{})
	require.NoError(t, p.SubmitFunc(func() { <-done }))
	synctest.Wait()
	return func() {
		close(done)
		synctest.Wait()
	}
}

func TestAPoolAcceptsExactlyItsWorkersAndItsQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "io", Workers: 2, Queue: 3})
		for range 5 {
			require.NoError(t, p.SubmitFunc(func() { time.Sleep(time.Second) }))
		}
		err := p.Submit(&newProbe().Task)
		assert.ErrorIs(t, err, ErrRejected)
		assert.ErrorContains(t, err, `"io" is full`)
		assert.False(t, p.Offer(newProbe()))

		began := time.Now()
		require.NoError(t, p.Shutdown(t.Context()))
		assert.Equal(t, 3*time.Second, time.Since(began), "two at a time")
		assert.Equal(t, Stats{Name: "io", MaxWorkers: 2, MaxQueued: 3, Completed: 5, Rejected: 1, QueueTime: 4 * time.Second}, p.Stats())
	})
}

func TestTasksAndFunctionsWaitInOneQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, Queue: 9})
		free := occupy(t, p)
		var order []int
		for i := range 7 {
			note := Func(func() { order = append(order, i) })
			if i%3 == 0 {
				require.NoError(t, p.Submit(&Task{Job: note}))
			} else {
				require.NoError(t, p.SubmitFunc(note))
			}
		}
		free()
		assert.Equal(t, []int{0, 1, 2, 3, 4, 5, 6}, order)
	})
}

func TestAnAcceptedTaskIsRunOrRejectedUnlessItIsWithdrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, Queue: 9})
		first, withdrawn, waiting := newProbe(), newProbe(), newProbe()
		require.NoError(t, p.Submit(&first.Task))
		free := occupy(t, p)
		require.NoError(t, p.Submit(&withdrawn.Task))
		require.NoError(t, p.Submit(&waiting.Task))
		assert.False(t, p.Withdraw(&first.Task))
		assert.True(t, p.Withdraw(&withdrawn.Task))
		p.Close()
		free()
		assert.Equal(t, [][2]int32{ran, untouched, rejected}, [][2]int32{first.fate(), withdrawn.fate(), waiting.fate()})
		assert.ErrorIs(t, p.SubmitFunc(func() {}), ErrRejected)
	})
}

func TestAGoexitFreesItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "io", Workers: 1, Queue: 9})
		serial := NewSerial("worker", &Target{Pool: p}, 9)
		afterInPool, afterInSerial := newProbe(), newProbe()
		require.NoError(t, p.SubmitFunc(runtime.Goexit))
		require.NoError(t, p.Submit(&afterInPool.Task))
		require.NoError(t, serial.Schedule(runtime.Goexit))
		require.NoError(t, serial.Submit(&afterInSerial.Task))
		synctest.Wait()
		assert.Equal(t, ran, afterInPool.fate())
		assert.Equal(t, ran, afterInSerial.fate())
		assert.Zero(t, p.Stats().Running)
	})
}

func TestIdleGoroutinesLeaveAfterTheirTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, IdleTTL: time.Minute})
		occupy(t, p)()
		time.Sleep(time.Minute - 1)
		assert.Equal(t, 1, p.Stats().Workers)
		time.Sleep(2 * time.Nanosecond)
		assert.Zero(t, p.Stats().Workers)
	})
}

func TestATaskContinuesOnlyIfNobodyWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, Queue: 1})
		require.NoError(t, p.SubmitFunc(func() {
			assert.True(t, p.Continue())
			assert.NoError(t, p.SubmitFunc(func() {}))
			assert.False(t, p.Continue())
		}))
		synctest.Wait()
		assert.EqualValues(t, 3, p.Stats().Completed)
	})
}

func TestLendingAndReclaimingNeverExceedTheCap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, tasks = 3, 40
		p := New(Config{Name: "io", Workers: workers, Queue: tasks})
		var working, finished atomic.Int32
		work := func() {
			assert.LessOrEqual(t, working.Add(1), int32(workers))
			time.Sleep(time.Millisecond)
			working.Add(-1)
		}
		began := time.Now()
		for i := range tasks {
			require.NoError(t, p.SubmitFunc(func() {
				for range 3 {
					work()
					new(Caller).Park(t.Context(), func() { time.Sleep(time.Second - time.Duration(i)*time.Millisecond) })
				}
				work()
				finished.Add(1)
			}))
		}
		require.NoError(t, p.Shutdown(t.Context()))
		assert.EqualValues(t, tasks, finished.Load())
		assert.Less(t, time.Since(began), 4*time.Second, "the waits overlap")
		assert.Zero(t, p.running)
	})
}

func TestALenderGetsItsSlotBackAheadOfTheQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "io", Workers: 1, Queue: 9})
		var order []string
		answer := make(chan struct{})
		require.NoError(t, p.SubmitFunc(func() {
			Await(context.Background(), answer)
			order = append(order, "lender")
		}))
		free := occupy(t, p)
		require.NoError(t, p.SubmitFunc(func() { order = append(order, "queued") }))
		close(answer)
		synctest.Wait()
		assert.Empty(t, order)
		free()
		assert.Equal(t, []string{"lender", "queued"}, order)
	})
}

func TestALenderWhoseContextEndsDoesNotWaitForASlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "io", Workers: 1, Queue: 9})
		ctx, cancel := context.WithCancel(t.Context())
		lender, queued := newProbe(), newProbe()
		require.NoError(t, p.SubmitFunc(func() {
			new(Caller).Park(ctx, func() { <-ctx.Done() })
			lender.Run()
		}))
		free := occupy(t, p)
		require.NoError(t, p.Submit(&queued.Task))
		cancel()
		synctest.Wait()
		assert.Equal(t, ran, lender.fate())
		assert.Equal(t, untouched, queued.fate(), "the lender had no slot to pass on")
		free()
		assert.Equal(t, ran, queued.fate())
		assert.Zero(t, p.running)
	})
}

func TestASerialKeepsOrderAndLetsOthersHaveItsSlot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, Queue: 2})
		serial := NewSerial("worker", &Target{Pool: p}, 2*serialBudget-1)
		free := occupy(t, p)
		done, doneBeforeOther := 0, 0
		for i := range 2 * serialBudget {
			require.NoError(t, serial.Schedule(func() {
				assert.Equal(t, i, done)
				done++
			}))
		}
		assert.ErrorIs(t, serial.Schedule(func() {}), ErrRejected)
		require.NoError(t, p.SubmitFunc(func() { doneBeforeOther = done }))
		free()
		assert.Equal(t, 2*serialBudget, done)
		assert.Equal(t, serialBudget, doneBeforeOther)
	})
}

func TestASerialRejectsItsTasksWhenItsParentCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Workers: 1, Queue: 1})
		defer occupy(t, p)()
		serial, accepted, refused := NewSerial("worker", &Target{Pool: p}, 9), newProbe(), newProbe()
		require.NoError(t, serial.Submit(&accepted.Task))
		p.Close()
		assert.ErrorIs(t, serial.Submit(&refused.Task), ErrRejected)
		assert.Equal(t, rejected, accepted.fate())
		assert.Equal(t, untouched, refused.fate(), "its submitter has been told")
	})
}
