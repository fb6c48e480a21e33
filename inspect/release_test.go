package inspect_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAFailedReleaseIsCountedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector, errCommit := inspect.New(), errors.New("commit")
		defer inspector.Close()
		_, err := mono.UsingWhen(mono.Just(1), mono.Just[int], func(int, error) mono.Mono[struct{}] {
			return mono.FromRunnable(func(context.Context) error { return errCommit }).SubscribeOn(schedulers.Goroutines())
		}).Name("tx").Block(inspector.Watch(t.Context()))
		require.ErrorIs(t, err, errCommit)
		time.Sleep(2 * time.Second)
		origins := inspector.Report().Pipelines[0].Errors
		require.Len(t, origins, 1)
		assert.Equal(t, "FromRunnable", origins[0].Title)
	})
}

func TestADelayedErrorIsCountedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		inspector, errCall := inspect.New(), errors.New("call")
		defer inspector.Close()
		_, err := flux.Range(0, 1).ConcatMap(func(int) mono.Mono[int] {
			return mono.Go(func(context.Context) (int, error) { return 0, errCall })
		}, flux.DelayErrors()).Name("calls").ToSlice(inspector.Watch(t.Context()))
		require.ErrorIs(t, err, errCall)
		time.Sleep(2 * time.Second)
		origins := inspector.Report().Pipelines[0].Errors
		require.Len(t, origins, 1)
		assert.Equal(t, "Go", origins[0].Title)
	})
}
