package delivery_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// withdrawAfterASecond takes partition 1, that of the odd numbers, away.
func (tp *topic) withdrawAfterASecond() {
	time.AfterFunc(time.Second, func() {
		tp.partitions[1].withdrawn.Store(true)
		(<-tp.withdraw)()
	})
}

func TestWorkOnAWithdrawnMessageIsCancelled(t *testing.T) {
	type writer = func(context.Context, int) (int, error)
	for name, stage := range map[string]func(delivery.Flow[int], writer) delivery.Flow[int]{
		"a call": func(f delivery.Flow[int], write writer) delivery.Flow[int] { return f.MapAsync(write, 8) },
		"a retry": func(f delivery.Flow[int], write writer) delivery.Flow[int] {
			return f.FlatMap(func(n int) mono.Mono[int] {
				return mono.Just(n).TryMap(write).SubscribeOn(schedulers.Goroutines()).Retry(100)
			}, 8)
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				tp := newTopic(2)
				tp.withdrawAfterASecond()
				var written [2]atomic.Int64
				require.NoError(t, stage(tp.consume(2), func(ctx context.Context, n int) (int, error) {
					select {
					case <-ctx.Done():
						return 0, ctx.Err()
					case <-time.After(time.Minute):
						written[n%2].Add(1)
						return n, nil
					}
				}).ForEach(t.Context(), ignore))
				assert.Equal(t, []int64{2, 0}, []int64{written[0].Load(), written[1].Load()})
			})
		})
	}
}

func TestABatchThatWaitsLosesItsWithdrawnValues(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tp := newTopic(2)
		tp.withdrawAfterASecond()
		var batches [][]int
		require.NoError(t, tp.consume(3).Buffer(2).PublishOn(schedulers.Goroutines()).ForEach(t.Context(), func(batch []int) error {
			batches = append(batches, slices.Sorted(slices.Values(batch)))
			time.Sleep(time.Minute)
			return nil
		}))
		assert.Equal(t, [][]int{{0, 1}, {2}, {4}}, batches)
	})
}
