package flux_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func TestSeqReadsAheadOnlyOfAHop(t *testing.T) {
	source, cpu := flux.Range(0, 1000), schedulers.Parallel()
	for name, c := range map[string]struct {
		chain flux.Flux[int]
		ahead int64
	}{
		"in place":                 {source, 1},
		"SubscribeOn":              {source.SubscribeOn(cpu), 64},
		"PublishOn":                {source.PublishOn(cpu), 64},
		"PublishOn, short queue":   {source.PublishOn(cpu, flux.Prefetch(255)), 1},
		"PublishOn, discard hook":  {source.PublishOn(cpu).DoOnDiscard(func(int) {}), 1},
		"PublishOn, then Buffer":   {source.PublishOn(cpu).Buffer(1).Map(func(batch []int) int { return batch[0] }), 1},
		"PublishOn, then MapAsync": {source.PublishOn(cpu).MapAsync(echo, 4), 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var sent atomic.Int64
				var got []int
				for v, err := range c.chain.DoOnNext(func(int) { sent.Add(1) }).Seq(t.Context()) {
					require.NoError(t, err)
					if got = append(got, v); v == 0 {
						synctest.Wait()
						assert.Equal(t, c.ahead, sent.Load())
					}
				}
				assert.Equal(t, firstInts(1000), got)
			})
		})
	}
}
