package queue

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFIFOBehavesAsASlice(t *testing.T) {
	var q FIFO[int]
	var want []int
	random := rand.New(rand.NewPCG(1, 2))
	for v := range 2000 {
		switch move := random.IntN(7); {
		case move < 2 || len(want) == 0:
			q.Push(v)
			want = append(want, v)
		case move < 4:
			q.PushFront(v)
			want = slices.Insert(want, 0, v)
		case move < 6:
			require.Equal(t, want[0], q.Pop())
			want = want[1:]
		default:
			require.Equal(t, want[len(want)-1], q.PopBack())
			want = want[:len(want)-1]
		}
		require.Equal(t, len(want), q.Len())
	}
	for i, v := range want {
		assert.Equal(t, v, q.At(i))
	}
}

func TestNeitherQueueKeepsWhatWasRemoved(t *testing.T) {
	var fifo FIFO[*int]
	fifo.Push(new(1))
	fifo.Push(new(2))
	fifo.Pop()
	fifo.PopBack()
	assert.Equal(t, make([]*int, fifo.Cap()), fifo.ring)

	var spsc SPSC[*int]
	spsc.Put(new(1))
	spsc.Put(new(2))
	require.Equal(t, 2, spsc.PollUnpublished())
	spsc.Pop()
	spsc.Skip(len(spsc.Run(1)))
	assert.Equal(t, []*int{nil, nil}, spsc.front.slots)
}

func TestSPSCCountsEachElementOnceAndOnlyWhenPublished(t *testing.T) {
	for name, start := range map[string]uint32{"new": 0, "as its counters wrap": math.MaxUint32 - 1} {
		t.Run(name, func(t *testing.T) {
			q := SPSC[int]{written: start, seen: start}
			q.Publish()
			q.Put(1)
			assert.Zero(t, q.Poll())
			q.Publish()
			q.Put(2)
			q.Put(3)
			assert.Equal(t, 1, q.Poll())
			assert.Equal(t, 2, q.PollUnpublished())
			assert.Zero(t, q.Poll(), "what is published now lags behind what was seen")
			assert.Equal(t, []int{1, 2, 3}, []int{q.Pop(), q.Pop(), q.Pop()})
		})
	}
}

func TestSPSCKeepsOrderBetweenTwoGoroutines(t *testing.T) {
	const total = 50_000
	var q SPSC[int]
	go func() {
		for next := 0; next < total; {
			for range min(1+next%7, total-next) {
				q.Put(next)
				next++
			}
			q.Publish()
		}
	}()
	var got []int
	for len(got) < total {
		for ready := q.Poll(); ready > 0; {
			run := q.Run(ready)
			got = append(got, run...)
			q.Skip(len(run))
			ready -= len(run)
		}
		runtime.Gosched()
	}
	for i, v := range got {
		require.Equal(t, i, v)
	}
}

func TestAppendKeepsTheOrderAndSeldomGrows(t *testing.T) {
	var list, want []int
	growths := 0
	for i := range 8 << 10 {
		before := cap(list)
		if list, want = Append(list, i), append(want, i); cap(list) != before {
			growths++
		}
	}
	assert.Equal(t, want, list)
	assert.Equal(t, 11, growths)
}
