//go:build !race

package mono_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

type nativeOperator struct {
	name  string
	apply func(number) number
}

// nativeOperators are built on nodes. What they take as arguments is made once, and allocates
// nothing when it runs.
func nativeOperators(t *testing.T) []nativeOperator {
	one := mono.Just(1)
	pool := schedulers.NewBoundedElastic("io", 4, 16)
	t.Cleanup(pool.Close)
	bulkhead := resilience.NewBulkhead("db", 100, 0)
	backoff := resilience.NewBackoff(2, time.Second)
	toOne, recoverToOne := func(int) number { return one }, func(error) number { return one }
	yes := mono.Just(true)
	toTrue := func(int) mono.Mono[bool] { return yes }
	return []nativeOperator{
		{"Map", func(m number) number { return m.Map(increment) }},
		{"TryMap", func(m number) number { return m.TryMap(func(_ context.Context, v int) (int, error) { return v, nil }) }},
		{"Filter", func(m number) number { return m.Filter(func(int) bool { return true }) }},
		{"DoOnNext", func(m number) number { return m.DoOnNext(func(int) {}) }},
		{"DoOnError", func(m number) number { return m.DoOnError(func(error) {}) }},
		{"DoFinally", func(m number) number { return m.DoFinally(func(error) {}) }},
		{"FlatMap", func(m number) number { return m.FlatMap(toOne) }},
		{"Then", func(m number) number { return m.Then(one) }},
		{"ThenReturn", func(m number) number { return m.ThenReturn(1) }},
		{"DefaultIfEmpty", func(m number) number { return m.DefaultIfEmpty(1) }},
		{"SwitchIfEmpty", func(m number) number { return m.SwitchIfEmpty(one) }},
		{"OnErrorReturn", func(m number) number { return m.OnErrorReturn(1) }},
		{"OnErrorResume", func(m number) number { return m.OnErrorResume(recoverToOne) }},
		{"OnErrorMap", func(m number) number { return m.OnErrorMap(func(err error) error { return err }) }},
		{"Single", func(m number) number { return m.Single() }},
		{"Retry", func(m number) number { return m.Retry(2) }},
		{"RetryBackoff", func(m number) number { return m.RetryBackoff(backoff) }},
		{"SubscribeOn", func(m number) number { return m.SubscribeOn(pool) }},
		{"PublishOn", func(m number) number { return m.PublishOn(pool) }},
		{"Timeout", func(m number) number { return m.Timeout(time.Hour) }},
		{"Guard", func(m number) number { return m.Guard(bulkhead) }},
		{"TransformDeferred", func(m number) number {
			return m.TransformDeferred(func(_ context.Context, m number) number { return m })
		}},
		{"ZipWhen", func(m number) number { return m.ZipWhen(toOne, add) }},
		{"DelayUntil", func(m number) number { return m.DelayUntil(toOne) }},
		{"FilterWhen", func(m number) number { return m.FilterWhen(toTrue) }},
		{"Timestamp", func(m number) number { return m.Timestamp(func(v int, _ time.Time) int { return v }) }},
		{"Elapsed", func(m number) number { return m.Elapsed(func(v int, _ time.Duration) int { return v }) }},
		{"DoOnDiscard", func(m number) number { return m.DoOnDiscard(func(int) {}) }},
		{"Name", func(m number) number { return m.Name("load") }},
		{"Checkpoint", func(m number) number { return m.Checkpoint("load") }},
		{"ZipWith", func(m number) number { return m.ZipWith(one, add) }},
	}
}

// allocations returns what it costs to build a chain and to run it.
func allocations(t *testing.T, chain []nativeOperator) int {
	return int(testing.AllocsPerRun(50, func() {
		m := mono.FromFunc(func(context.Context) (int, error) { return 1, nil })
		for _, operator := range chain {
			m = operator.apply(m)
		}
		// The first Timeout of a subscription pays for the timer that all of them share.
		if _, err := m.Timeout(time.Hour).Block(context.Background()); err != nil {
			require.NoError(t, err)
		}
	}))
}

func TestAllocationsForOneMoreOperator(t *testing.T) {
	operators := nativeOperators(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, added := range operators {
		t.Run(added.name, func(t *testing.T) {
			for range 30 {
				var shorter, longer []nativeOperator
				var names []string
				length := random.IntN(6)
				at := random.IntN(length + 1)
				for i := range length + 1 {
					operator := added
					if i != at {
						operator = operators[random.IntN(len(operators))]
						shorter = append(shorter, operator)
					}
					longer, names = append(longer, operator), append(names, operator.name)
				}
				assert.LessOrEqual(t, allocations(t, longer)-allocations(t, shorter), 1, "operator %d of %v", at, names)
			}
		})
	}
}
