package inspect_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAnErrorHasTheTitleThatTheUserWrote(t *testing.T) {
	errCall := errors.New("call")
	fail := func(context.Context) (int, error) { return 0, errCall }
	for title, m := range map[string]mono.Mono[int]{
		`Go "stock"`:       mono.Go(fail).Name("stock"),
		`FromFunc "stock"`: mono.FromFunc(fail).SubscribeOn(schedulers.Goroutines()).Name("stock"),
		`Release`: mono.Using(func(context.Context) (int, error) { return 0, nil }, mono.Just[int],
			func(context.Context, int) error { return errCall }),
	} {
		synctest.Test(t, func(t *testing.T) {
			inspector := inspect.New()
			defer inspector.Close()
			_, err := m.Name("reserve").Block(inspector.Watch(t.Context()))
			require.ErrorIs(t, err, errCall)
			time.Sleep(2 * time.Second)
			origins := inspector.Report().Pipelines[0].Errors
			require.Len(t, origins, 1)
			assert.Equal(t, title, origins[0].Title)
		})
	}
}
