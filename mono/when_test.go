package mono_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func TestAndDiscardsOnlyTheElementsOfItsSources(t *testing.T) {
	refused := errors.New("refused")
	for name, last := range map[string]error{"completes": nil, "fails": refused} {
		t.Run(name, func(t *testing.T) {
			var discarded []any
			tail := flux.Just("b", "c")
			if last != nil {
				tail = tail.ConcatWith(flux.Error[string](last))
			}
			_, err := mono.Just("a").And(tail).DoOnDiscard(func(v any) { discarded = append(discarded, v) }).Block(t.Context())
			require.ErrorIs(t, err, last)
			assert.Equal(t, []any{"a", "b", "c"}, discarded)
		})
	}
}

func TestWhenHearsASourceBehindOneThatBlocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		refused := errors.New("refused")
		blocks := flux.Create(func(ctx context.Context, _ func(int) bool) error {
			<-ctx.Done()
			return nil
		})
		_, err := mono.When[int](blocks, mono.Error[int](refused)).Block(t.Context())
		assert.ErrorIs(t, err, refused)
	})
}

func TestRunsOfAStoredZipWhenKeepTheirOwnValues(t *testing.T) {
	type idKey struct{}
	synctest.Test(t, func(t *testing.T) {
		id := mono.FromFunc(func(ctx context.Context) (int, error) {
			id, _ := ctx.Value(idKey{}).(int)
			return id, nil
		})
		stored := id.ZipWhen(func(id int) number { return mono.Just(100 * id).DelayElement(time.Second) }, add)
		var runs sync.WaitGroup
		for i := range 8 {
			runs.Go(func() {
				got, err := stored.Block(context.WithValue(t.Context(), idKey{}, i))
				assert.NoError(t, err)
				assert.Equal(t, 101*i, got)
			})
		}
		runs.Wait()
	})
}
