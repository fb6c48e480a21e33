package stages_test

import (
	"context"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stagetest"
	"github.com/millrace-go/millrace/internal/stream"
)

var stage = meta.Stage{Name: "Test"}

func TestASequencePassesUnmetDemandToTheNextUpstream(t *testing.T) {
	r := stagetest.Attach(t, stages.InOrder(stage, stages.Range(0, 2), stream.Empty[int](), stages.Range(2, 9)))
	r.Request(3)
	assert.Equal(t, []int{0, 1, 2}, r.Elements)
	r.Request(1)
	assert.Equal(t, []int{0, 1, 2, 3}, r.Elements)
}

func TestASequenceKeepsTheStackFlatAndStopsAskingOnceCancelled(t *testing.T) {
	const rounds = 1000
	asked := 0
	r := stagetest.Attach(t, stages.StatelessSequence(stage, func(progress stages.Progress) (*stream.Plan[int], error) {
		asked++
		return stages.Range(progress.Index, 1), nil
	}))
	r.During = func() {
		if len(r.Elements) < rounds {
			r.Request(1)
			return
		}
		assert.Zero(t, runtime.Callers(100, make([]uintptr, 1)), "the stack is over 100 frames deep")
		r.Cancel()
	}
	r.Request(1)
	assert.Equal(t, rounds, asked)
	assert.Len(t, r.Ends, 1)
}

func TestConcatMapReadsNothingAhead(t *testing.T) {
	opened := 0
	r := stagetest.Attach(t, stages.ConcatMap("ConcatMap", stages.Range(0, 9), func(v int) *stream.Plan[int] {
		opened++
		return stages.Range(10*v, 2)
	}))
	r.Request(0)
	assert.Zero(t, opened)
	r.Request(3)
	r.Cancel()
	assert.Equal(t, []int{0, 1, 10}, r.Elements)
	assert.Equal(t, 2, opened)
}

func TestAProducerIsSuspendedWithoutDemandAndReturnsOnCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		returned := false
		r := stagetest.Attach(t, stages.Produce("Create", func(_ context.Context, emit func(int) bool) error {
			for v := 0; emit(v); v++ {
				require.Less(t, v, 2)
			}
			returned = true
			return nil
		}))
		r.Request(2)
		synctest.Wait()
		assert.False(t, returned)
		r.Cancel()
		synctest.Wait()
		assert.True(t, returned)
		assert.Equal(t, []int{0, 1}, r.Elements)
		assert.Len(t, r.Ends, 1)
	})
}

func withinASecond(src *stream.Plan[int]) *stream.Plan[int] {
	plan, _ := stages.Timeout(src, stages.EachElement, time.Second)
	return plan
}

func TestATimeoutRunsOnlyWhileDemandIsUnmet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := stagetest.Attach(t, withinASecond(stages.InOrder(stage, stages.Range(0, 1), stream.Never[int]())))
		r.Request(1)
		time.Sleep(time.Hour)
		assert.Empty(t, r.Ends)
		r.Request(1)
		time.Sleep(time.Second)
		synctest.Wait()
		require.Len(t, r.Ends, 1)
		assert.ErrorIs(t, r.Ends[0], millrace.ErrTimeout)
	})
}

func TestALeaseOutlastsACallbackThatATimeoutGaveUpOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stubborn := stream.Detach(stream.Map("Map", stages.Range(0, 1), func(v int) int { time.Sleep(time.Hour); return v }))
		began, released := time.Now(), time.Duration(0)
		_, err := stream.ToSlice(t.Context(), stages.Using(nil, func() *stream.Plan[int] { return withinASecond(stubborn) },
			stagetest.Releasing(func(error) error { released = time.Since(began); return nil })))
		assert.ErrorIs(t, err, millrace.ErrTimeout)
		assert.Equal(t, time.Hour, released)
	})
}

func TestTheEndOfUsingCarriesTheErrorOfItsRelease(t *testing.T) {
	for _, demand := range []int64{1, 9} { // cancelled, and completed
		r := stagetest.Attach(t, stages.Using(nil, func() *stream.Plan[int] { return stages.Range(0, 2) },
			stagetest.Releasing(func(error) error { return stagetest.ErrPlanted })))
		r.Request(demand)
		r.Cancel()
		require.Len(t, r.Ends, 1)
		assert.ErrorIs(t, r.Ends[0], stagetest.ErrPlanted)
	}
}

func TestADrainCompletesItsStream(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stop, cancel := context.WithCancel(t.Context())
		r := stagetest.Attach(t, stages.Drain(stop, stream.Never[int]()))
		r.Request(1)
		cancel()
		synctest.Wait()
		assert.Equal(t, []error{nil}, r.Ends)
	})
}
