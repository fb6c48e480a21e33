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

func TestSeqReadsNothingAhead(t *testing.T) {
	source, cpu := flux.Range(0, 1000), schedulers.Parallel()
	for name, chain := range map[string]flux.Flux[int]{
		"in place":    source,
		"SubscribeOn": source.SubscribeOn(cpu),
		"PublishOn":   source.PublishOn(cpu),
		"MapAsync":    source.MapAsync(echo, 4),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var sent atomic.Int64
				var got []int
				for v, err := range chain.DoOnNext(func(int) { sent.Add(1) }).Seq(t.Context()) {
					require.NoError(t, err)
					if got = append(got, v); v == 0 {
						synctest.Wait()
						assert.EqualValues(t, 1, sent.Load())
					}
				}
				assert.Equal(t, firstInts(1000), got)
			})
		})
	}
}
