package main

// The snippets of docs/recipes.md. They are here because this module has errgroup.

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

type lookup = func(context.Context, int) (int, error)

func callAllByHand(ctx context.Context, ids []int, find lookup) ([]int, error) {
	results := make([]int, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, id := range ids {
		group.Go(func() (err error) {
			if err = ctx.Err(); err == nil {
				results[i], err = find(ctx, id)
			}
			return err
		})
	}
	return results, group.Wait()
}

func callAll(ctx context.Context, ids []int, find lookup) ([]int, error) {
	return flux.FromSlice(ids).MapAsync(find, 16).ToSlice(ctx)
}

func batchByHand(ctx context.Context, events <-chan int, save func([]int) error) error {
	var batch []int
	var due <-chan time.Time
	for open := true; open; {
		select {
		case event, ok := <-events:
			if open = ok; ok {
				if batch = append(batch, event); len(batch) == 1 {
					due = time.After(time.Second)
				}
				if len(batch) < 100 {
					continue
				}
			}
		case <-due:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if len(batch) > 0 {
			if err := save(batch); err != nil {
				return err
			}
		}
		batch, due = nil, nil
	}
	return nil
}

func batch(ctx context.Context, events <-chan int, save func([]int) error) error {
	return flux.FromChan(events).BufferTimeout(100, time.Second).ForEach(ctx, save)
}

type call = func(context.Context) (int, error)

func priceByHand(ctx context.Context, quote call) (int, error) {
	for range 3 {
		attempt, cancel := context.WithTimeout(ctx, time.Second)
		price, err := quote(attempt)
		cancel()
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		} else if err == nil {
			return price, nil
		}
	}
	return -1, nil
}

func price(ctx context.Context, quote call) (int, error) {
	return mono.Go(quote).Timeout(time.Second).Retry(2).OnErrorReturn(-1).Block(ctx)
}

func TestRecipeCallAll(t *testing.T) {
	for _, recipe := range []func(context.Context, []int, lookup) ([]int, error){callAllByHand, callAll} {
		got, err := recipe(t.Context(), []int{1, 2, 3}, func(_ context.Context, id int) (int, error) { return 10 * id, nil })
		require.NoError(t, err)
		assert.Equal(t, []int{10, 20, 30}, got)
	}
}

func TestRecipeBatch(t *testing.T) {
	for _, recipe := range []func(context.Context, <-chan int, func([]int) error) error{batchByHand, batch} {
		synctest.Test(t, func(t *testing.T) {
			events := make(chan int)
			go func() {
				defer close(events)
				for i := range 130 {
					if events <- i; i == 119 {
						time.Sleep(time.Minute)
					}
				}
			}()
			var sizes []int
			require.NoError(t, recipe(t.Context(), events, func(batch []int) error { sizes = append(sizes, len(batch)); return nil }))
			assert.Equal(t, []int{100, 20, 10}, sizes)
		})
	}
}

func TestRecipePrice(t *testing.T) {
	for _, recipe := range []func(context.Context, call) (int, error){priceByHand, price} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			got, err := recipe(t.Context(), func(ctx context.Context) (int, error) { <-ctx.Done(); return 0, ctx.Err() })
			require.NoError(t, err)
			assert.Equal(t, -1, got)
			assert.Equal(t, 3*time.Second, time.Since(start))
		})
	}
}
