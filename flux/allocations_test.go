//go:build !race

package flux_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/sinks"
)

// The race detector allocates, so make test runs these once more without it.

func double(i int) int { return 2 * i }

func TestAllocationsForEachElement(t *testing.T) {
	const n = 20_000
	cases := map[string]struct {
		chain flux.Flux[int]
		most  float64
	}{
		"Map and Filter":                  {flux.Range(0, n).Map(double).Filter(func(i int) bool { return i%3 == 0 }), 0},
		"two hops":                        {flux.Range(0, n).Map(double).SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel()), 0},
		"MapAsync":                        {flux.Range(0, n).MapAsync(echo, 16), 0},
		"MapAsyncUnordered":               {flux.Range(0, n).MapAsyncUnordered(echo, 16), 0},
		"Timeout and Retry":               {flux.Range(0, n).Timeout(1 << 50).Retry(1), 0},
		"FlatMap of Just":                 {flux.Range(0, n).FlatMap(mono.Just[int], 16), 1},
		"FlatMap of flux.Just":            {flux.Range(0, n).FlatMap(func(i int) flux.Flux[int] { return flux.Just(i) }, 16), 3},
		"FlatMap of Range":                {flux.Range(0, n/1000).FlatMap(func(int) flux.Flux[int] { return flux.Range(0, 1000) }, 16), 0},
		"FlatMap on a scheduler":          {flux.Range(0, n).FlatMap(asyncInt, 8), 3},
		"an inner with Timeout and Retry": {flux.Range(0, n).FlatMap(func(i int) mono.Mono[int] { return asyncInt(i).Timeout(1 << 50).Retry(1) }, 8), 5},
		"FlatMap of a call as a Flux":     {flux.Range(0, n).FlatMap(func(i int) flux.Flux[int] { return flux.From(asyncInt(i)) }, 8), 4},
		"Publish":                         {flux.Range(0, n).Share(), 0},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			allocations := testing.AllocsPerRun(3, func() {
				require.NoError(t, c.chain.ForEach(context.Background(), func(int) error { return nil }))
			})
			assert.Less(t, allocations/n, c.most+0.5)
		})
	}
}

func TestAllocationsForOneValue(t *testing.T) {
	block := func(m mono.Mono[int]) {
		if _, err := m.Map(double).Map(double).Block(context.Background()); err != nil {
			t.Error(err)
		}
	}
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { block(mono.Just(1000)) }), 4.0)
	assert.LessOrEqual(t, testing.AllocsPerRun(100, func() { block(mono.Just(1000).PublishOn(schedulers.Parallel())) }), 5.0)
}

func TestAllocationsForEachTaskAndEmission(t *testing.T) {
	pool, done := schedulers.NewSingle("allocations"), make(chan struct{})
	defer pool.Close()
	task := func() { done <- struct{}{} }
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		assert.NoError(t, pool.Schedule(task))
		<-done
	}))

	sink := sinks.NewMulticast[int]()
	defer sink.Flux().SubscribeFunc(t.Context(), func(int) {}, nil, nil).Cancel()
	assert.Zero(t, testing.AllocsPerRun(100, func() { assert.NoError(t, sink.Emit(t.Context(), 1)) }))
}
