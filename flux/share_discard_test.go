package flux_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/flux"
)

func TestTheLastSubscriberWaitsForTheDiscardsOfAnEndedSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var discarded atomic.Int32
		got, err := flux.Just(1, 2, 3).Publish().RefCount(1, 0).DelayElements(time.Second).Take(1).
			DoOnDiscard(func(int) { time.Sleep(time.Second); discarded.Add(1) }).ToSlice(t.Context())
		assert.NoError(t, err)
		assert.Equal(t, []int{1}, got)
		assert.EqualValues(t, 2, discarded.Load())
	})
}
