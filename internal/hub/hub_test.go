package hub_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/hub"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stagetest"
	"github.com/millrace-go/millrace/internal/stream"
)

func newSink(config hub.Config) *hub.Sink[int] {
	return hub.NewSink[int](hub.SinkConfig{Config: config})
}

func join(t *testing.T, plan *stream.Plan[int], demand int64) *stagetest.Reader[int] {
	r := stagetest.Attach(t, plan)
	r.Request(demand)
	synctest.Wait()
	return r
}

func emit(t *testing.T, sink *hub.Sink[int], elements ...int) {
	for _, v := range elements {
		require.NoError(t, sink.TryEmit(v, false))
	}
	synctest.Wait()
}

func TestAMemberThatIsBehindGetsEveryElementAndThenTheError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 4})
		current, behind := join(t, sink.Plan("Sink", false), 9), join(t, sink.Plan("Sink", false), 1)
		emit(t, sink, 1, 2, 3)
		require.NoError(t, sink.Close(stagetest.ErrPlanted))
		synctest.Wait()
		assert.Equal(t, []error{stagetest.ErrPlanted}, current.Ends)
		assert.Empty(t, behind.Ends)
		behind.Request(2)
		synctest.Wait()
		assert.Equal(t, []int{1, 2, 3}, behind.Elements)
		assert.Equal(t, []error{stagetest.ErrPlanted}, behind.Ends)
		assert.ErrorIs(t, sink.TryEmit(4, false), hub.ErrClosed)
	})
}

func TestAnElementKeepsItsPlaceUntilTheSlowestMemberHasItOrLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 2})
		fast, slow := join(t, sink.Plan("Sink", false), 9), join(t, sink.Plan("Sink", false), 0)
		emit(t, sink, 1, 2)
		assert.ErrorIs(t, sink.TryEmit(3, false), millrace.ErrOverflow)
		slow.Request(1)
		emit(t, sink, 3)
		assert.ErrorIs(t, sink.TryEmit(4, false), millrace.ErrOverflow)
		slow.Cancel()
		synctest.Wait()
		emit(t, sink, 4, 5, 6)
		assert.Equal(t, []int{1, 2, 3, 4, 5, 6}, fast.Elements)
	})
}

func TestANewMemberGetsTheHistoryThatHasNotExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 4, History: 2, MaxAge: 3 * time.Second})
		emit(t, sink, 1, 2)
		time.Sleep(2 * time.Second)
		emit(t, sink, 3)
		assert.Equal(t, []int{2, 3}, join(t, sink.Plan("Sink", false), 9).Elements)
		time.Sleep(time.Second)
		assert.Equal(t, []int{3}, join(t, sink.Plan("Sink", false), 9).Elements)
	})
}

func TestAPanicEndsOnlyItsOwnMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 4})
		faulty, sound := join(t, sink.Plan("Sink", false), 9), join(t, sink.Plan("Sink", false), 9)
		faulty.During = func() { panic(stagetest.ErrPlanted) }
		emit(t, sink, 1, 2)
		require.Len(t, faulty.Ends, 1)
		assert.ErrorIs(t, faulty.Ends[0], stagetest.ErrPlanted)
		assert.Equal(t, []int{1, 2}, sound.Elements)
	})
}

func TestASinkKeepsTheOrderOfEachProducer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const each = 500
		sink := newSink(hub.Config{Buffer: 4})
		r := join(t, sink.Plan("Sink", false), millrace.Unbounded)
		var sent [4]int
		var producers sync.WaitGroup
		for producer := range sent {
			producers.Go(func() {
				for i := range each {
					assert.NoError(t, sink.Emit(t.Context(), producer*each+i))
				}
			})
		}
		producers.Wait()
		synctest.Wait()
		for _, v := range r.Elements {
			require.Equal(t, sent[v/each], v%each)
			sent[v/each]++
		}
		assert.Equal(t, [4]int{each, each, each, each}, sent)
	})
}

func TestALossyMemberNeverHoldsUpItsHub(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 1})
		r := join(t, hub.Lossy("Drop", sink.Plan("Sink", false), 2, sink.Backlog, func(int64) error { return nil }), 0)
		emit(t, sink, 1, 2, 3, 4)
		r.Request(9)
		synctest.Wait()
		assert.Equal(t, []int{1, 2}, r.Elements)
		assert.Equal(t, []any{3, 4}, r.Discarded)
	})
}

func TestASharedSourceRunsFromItsQuorumUntilTheLastMemberLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plan := hub.NewShared(stages.Range(0, 100), hub.Config{Buffer: 4}).Plan("RefCount", hub.Terms{Quorum: 2, Counted: true})
		for range 2 { // the second time on a new connection
			first := join(t, plan, 1)
			assert.Empty(t, first.Elements)
			second := join(t, plan, 1)
			assert.Equal(t, []int{0}, first.Elements)
			first.Cancel()
			second.Request(1)
			synctest.Wait()
			assert.Equal(t, []int{0, 1}, second.Elements)
			second.Cancel()
			synctest.Wait()
		}
	})
}

func TestASinkThatForgetsOnlyByAgeIsPacedByASlowMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 4, History: hub.Everything, MaxAge: time.Second})
		slow := join(t, sink.Plan("Sink", false), 1)
		accepted := 0
		for ; accepted < 100 && sink.TryEmit(accepted, false) == nil; accepted++ {
			time.Sleep(time.Second)
		}
		assert.Equal(t, 1+4+1, accepted, "one that was read, a buffer of expired ones, and the latest")
		slow.Request(100)
		synctest.Wait()
		assert.Len(t, slow.Elements, accepted)
		assert.NoError(t, sink.TryEmit(0, true))
	})
}

func TestProducersThatGiveUpLeaveTheirPlacesToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		sink := newSink(hub.Config{Buffer: 1})
		reader := join(t, sink.Plan("Sink", false), 0)
		emit(t, sink, 0)
		var accepted atomic.Int64
		var producers sync.WaitGroup
		for i := range 200 {
			producers.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+i/4)*time.Second)
				defer cancel()
				if sink.Emit(ctx, i) == nil {
					accepted.Add(1)
				}
			})
		}
		for range 50 {
			time.Sleep(time.Second) // so that each place comes free just as some give up
			reader.Request(1)
		}
		producers.Wait()
		reader.Request(1000)
		synctest.Wait()
		assert.Len(t, reader.Elements, 1+int(accepted.Load()))
		assert.NoError(t, sink.TryEmit(0, true))
	})
}
