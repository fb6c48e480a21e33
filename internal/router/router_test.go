package router_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stagetest"
	"github.com/millrace-go/millrace/internal/stream"
)

const bound = 4

type branch = router.Branch[int, int]

// A split is a Router of 0 to 99 with two branches.
type split struct {
	*stagetest.Reader[*stream.Plan[int]]
	produced    int
	sourceEnded bool
}

func newSplit(t *testing.T, route func(r *router.Router[int, int], branches []*branch, v int)) *split {
	s := new(split)
	source := stages.Using(nil,
		func() *stream.Plan[int] {
			return stream.Map("Map", stages.Range(0, 100), func(v int) int { s.produced++; return v })
		},
		stagetest.Releasing(func(error) error { s.sourceEnded = true; return nil }))
	s.Reader = stagetest.Attach(t, router.New(meta.Stage{Name: "Split", Buffer: bound}, source, func(r *router.Router[int, int]) router.Policy[int, int] {
		var branches []*branch
		return router.Policy[int, int]{Route: func(v int) {
			if branches == nil {
				branches = []*branch{r.NewBranch(0), r.NewBranch(1)}
			}
			route(r, branches, v)
		}}
	}, func(_ int, p millrace.Publisher[int]) *stream.Plan[int] { return stream.PlanOf(p) }))
	s.Request(2)
	synctest.Wait()
	require.Len(t, s.Elements, 2)
	return s
}

func byParity(r *router.Router[int, int], branches []*branch, v int) { r.Send(branches[v%2]) }
func toBoth(r *router.Router[int, int], branches []*branch, _ int)   { r.SendAll(branches) }

func (s *split) read(t *testing.T, index int, demand int64) *stagetest.Reader[int] {
	r := stagetest.Attach(t, s.Elements[index])
	r.Request(demand)
	synctest.Wait()
	return r
}

func TestARouterHoldsAtMostItsBoundHoweverLongItWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSplit(t, byParity)
		even, odd := s.read(t, 0, 0), s.read(t, 1, 0)
		time.Sleep(time.Hour)
		assert.Equal(t, bound, s.produced)
		even.Request(99)
		odd.Request(99)
		synctest.Wait()
		assert.Len(t, even.Elements, 50)
		assert.Len(t, odd.Elements, 50)
		assert.Equal(t, []error{nil}, s.Ends)
	})
}

func TestTheSourceRunsOnUntilTheLastOpenBranchHasEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSplit(t, byParity)
		even, odd := s.read(t, 0, 1), s.read(t, 1, 0)
		s.Cancel()
		even.Cancel()
		odd.Request(5)
		synctest.Wait()
		assert.Equal(t, []int{1, 3, 5, 7, 9}, odd.Elements)
		assert.False(t, s.sourceEnded)
		odd.Cancel()
		synctest.Wait()
		assert.True(t, s.sourceEnded)
		assert.Len(t, s.Discarded, s.produced-6, "each element is sent or discarded")
	})
}

func TestAnElementInSeveralBranchesIsDiscardedOnceAndOnlyIfNoneSentIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSplit(t, toBoth)
		first, second := s.read(t, 0, 2), s.read(t, 1, 0)
		s.Cancel()
		first.Cancel()
		second.Cancel()
		synctest.Wait()
		assert.Equal(t, []int{0, 1}, first.Elements)
		assert.Equal(t, []any{2, 3}, s.Discarded)
	})
}

func TestABranchTakesOneSubscriber(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSplit(t, byParity)
		first, second := s.read(t, 0, 1), s.read(t, 0, 1)
		assert.Equal(t, []int{0}, first.Elements)
		require.Len(t, second.Ends, 1)
		assert.ErrorIs(t, second.Ends[0], millrace.ErrInvalidArgument)
	})
}

func TestABranchIsGivenUpOnlyWhenNobodyCanSubscribeToIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSplit(t, byParity)
		even := s.read(t, 0, 99)
		time.Sleep(time.Second)
		synctest.Wait()
		s.Mu.Lock()
		assert.Empty(t, s.Discarded)
		s.Elements[1] = nil
		s.Mu.Unlock()
		time.Sleep(2 * time.Second)
		synctest.Wait()
		assert.Len(t, even.Elements, 50)
		assert.Len(t, s.Discarded, 50)
	})
}
