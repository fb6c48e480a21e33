package stream_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stagetest"
	"github.com/millrace-go/millrace/internal/stream"
)

func TestAttachingSendsNothingUntilTheFirstRequest(t *testing.T) {
	r := stagetest.Attach(t, stream.Map("Map", stream.Failed[int](stagetest.ErrPlanted), func(v int) int { return v }))
	assert.Empty(t, r.Ends)
	r.Request(0)
	assert.Equal(t, []error{stagetest.ErrPlanted}, r.Ends)
}

func TestADroppedElementUsesUpNoDemand(t *testing.T) {
	r := stagetest.Attach(t, stream.Filter("Filter", stages.Range(0, 100), func(v int) bool { return v%10 == 0 }))
	r.Request(2)
	assert.Equal(t, []int{0, 10}, r.Elements)
	assert.Len(t, r.Discarded, 9)
}

func TestACancelWithinAnElementEndsTheStreamOnceAndAfterIt(t *testing.T) {
	for name, plan := range map[string]*stream.Plan[int]{
		"Map":    stream.Map("Map", stages.Range(0, 9), func(v int) int { return v }),
		"Filter": stream.Filter("Filter", stages.Range(0, 9), func(int) bool { return true }),
		"Just":   stream.Just(0),
	} {
		r := stagetest.Attach(t, plan)
		r.During = func() {
			r.Cancel()
			assert.Empty(t, r.Ends, name)
		}
		r.Request(9)
		r.Cancel()
		assert.Equal(t, []int{0}, r.Elements, name)
		require.Len(t, r.Ends, 1, name)
		assert.False(t, scope.IsFailure(r.Ends[0]), name)
	}
}

func TestAPanicComesBackDownAsAnError(t *testing.T) {
	r := stagetest.Attach(t, stream.Map("Map", stages.Range(7, 9), func(int) int { panic(stagetest.ErrPlanted) }))
	r.Request(9)
	require.Len(t, r.Ends, 1)
	assert.ErrorIs(t, r.Ends[0], stagetest.ErrPlanted)
	assert.Equal(t, []any{7}, r.Discarded)
}

func TestTheLastElementOfARelayWaitsForDemandOrIsDiscarded(t *testing.T) {
	plan := stream.NewRelay(meta.Stage{Name: "Last"}, stream.Empty[int](), func(r *stream.Relay[int]) func(int) bool {
		r.Last(7)
		return r.Emit
	})
	patient, impatient := stagetest.Attach(t, plan), stagetest.Attach(t, plan)
	patient.Request(0)
	assert.Empty(t, patient.Ends)
	patient.Request(1)
	assert.Equal(t, []int{7}, patient.Elements)
	assert.Equal(t, []error{nil}, patient.Ends)

	impatient.Request(0)
	impatient.Cancel()
	assert.Equal(t, []any{7}, impatient.Discarded)
}

func TestABlockingCallWaitsForAStageThatHoldsItsScope(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, err := stream.ToSlice(t.Context(), stream.Wire(meta.Stage{Name: "Holding"}, func(sc *scope.Scope, down stream.Receiver[int]) stream.Subscription {
			sc.Hold()
			time.AfterFunc(time.Hour, sc.Release)
			return stream.Just(1).Attach(sc, down)
		}))
		require.NoError(t, err)
		assert.Equal(t, time.Hour, time.Since(began))
	})
}

func TestARejectedRequestFailsTheStream(t *testing.T) {
	closed := pool.New(pool.Config{Workers: 1})
	closed.Close()
	got, err := stream.ToSlice(t.Context(), stream.SubscribeOn(stages.Range(0, 9), &pool.Target{Pool: closed}))
	assert.ErrorIs(t, err, pool.ErrRejected)
	assert.Empty(t, got)
}

func TestDemandSaturates(t *testing.T) {
	assert.Equal(t, int64(millrace.Unbounded), stream.Plus(millrace.Unbounded-1, 2))
	assert.Equal(t, int64(millrace.Unbounded), stream.Times(millrace.Unbounded/2, 3))
	assert.Equal(t, int64(millrace.Unbounded), stream.Remaining(millrace.Unbounded, 5))
}
