package flux_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// Chains that the engine may run with no subscription, and near misses.
func TestShortChainsGiveTheSameResult(t *testing.T) {
	type chain = func(mono.Mono[int]) mono.Mono[int]
	hop := func(m mono.Mono[int]) mono.Mono[int] { return m.SubscribeOn(schedulers.BoundedElastic()) }
	steps := map[string]chain{
		"nothing":    func(m mono.Mono[int]) mono.Mono[int] { return m },
		"hop":        hop,
		"PublishOn":  func(m mono.Mono[int]) mono.Mono[int] { return m.PublishOn(schedulers.Parallel()) },
		"Name":       func(m mono.Mono[int]) mono.Mono[int] { return m.Name("n") },
		"Checkpoint": func(m mono.Mono[int]) mono.Mono[int] { return m.Checkpoint("c") },
		"Filter":     func(m mono.Mono[int]) mono.Mono[int] { return m.Filter(func(int) bool { return true }) },
	}
	sources := map[string]mono.Mono[int]{
		"Just": mono.Just(1), "FromFunc": mono.FromFunc(func(context.Context) (int, error) { return 1, nil }),
	}
	next := func(v int) int { return v + 1 }
	for from, source := range sources {
		for firstName, first := range steps {
			for secondName, second := range steps {
				name, m := from+", "+firstName+", "+secondName, second(first(source).Map(next)).Map(next)
				got, err := m.Block(t.Context())
				require.NoError(t, err, name)
				assert.Equal(t, 3, got, name)

				all, err := flux.Range(0, 2).FlatMap(func(int) mono.Mono[int] { return m }, 2).ToSlice(t.Context())
				require.NoError(t, err, name)
				assert.Equal(t, []int{3, 3}, all, name)

				broken := m.Map(func(int) int { panic(errPlanted) })
				_, err = flux.Just(0).FlatMap(func(int) mono.Mono[int] { return broken }, 1).ToSlice(t.Context())
				_, direct := broken.Block(t.Context())
				var panicked *millrace.PanicError
				require.ErrorAs(t, err, &panicked, name)
				require.ErrorAs(t, direct, &panicked, name)
			}
		}
	}
}

type overriding struct{ mono.Mono[int] }

func (overriding) Subscribe(ctx context.Context, s millrace.Subscriber[int]) {
	mono.Just(2).Subscribe(ctx, s)
}

func TestAPublisherThatEmbedsAMonoKeepsItsOwnSubscribe(t *testing.T) {
	own := overriding{mono.Just(1)}
	got, err := flux.From[int](own).ConcatWith(flux.Just(0).FlatMap(func(int) overriding { return own }, 1)).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{2, 2}, got)
}
