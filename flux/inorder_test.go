package flux_test

import (
	"bytes"
	"context"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func fiveGroups(size int) flux.Flux[flux.Group[int, int]] {
	return flux.Range(0, 5*size).GroupBy(func(i int) int { return i % 5 })
}

func TestLongGroupsInOrderFailWithTheCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := fiveGroups(2000).
			FlatMapSequential(func(g flux.Group[int, int]) flux.Flux[int] { return g.Filter(func(i int) bool { return i > 9 }) }, 5).
			Count().Block(t.Context())
		require.ErrorIs(t, err, millrace.ErrOverflow)
		assert.ErrorContains(t, err, "FlatMapSequential")
	})
}

func TestAStallThatIsNotCertainIsLoggedOnce(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, err := fiveGroups(2000).
			FlatMapSequential(func(g intGroup) intFlux { return g.ZipWith(flux.Range(0, 2001), firstOfPair) }, 5).
			Count().Block(ctx)
		require.ErrorIs(t, err, context.DeadlineExceeded)
	})
	assert.Equal(t, 1, strings.Count(log.String(), "GroupBy is full and may be stuck"), log.String())
	assert.Contains(t, log.String(), "not being read")
}

func TestASlowGroupInOrderIsOnlyBackpressure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counts, err := fiveGroups(1000).FlatMapSequential(func(g flux.Group[int, int]) mono.Mono[int64] {
			return g.MapAsync(func(_ context.Context, v int) (int, error) {
				time.Sleep(time.Duration(g.Key) * time.Second)
				return v, nil
			}, 1).Count()
		}, 5).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int64{1000, 1000, 1000, 1000, 1000}, counts)
	})
}
