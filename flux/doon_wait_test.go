package flux_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/flux"
)

func TestToSliceWaitsForADoOnCancelThatTheEndOvertakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := flux.Just(1).DelaySubscription(2 * time.Second).DoOnCancel(func() { time.Sleep(time.Minute) }).ToSlice(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Second+time.Minute, time.Since(start))
	})
}
