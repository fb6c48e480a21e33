package inspect_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/inspect"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func quickCall(i int) mono.Mono[int] {
	return mono.FromFunc(func(ctx context.Context) (int, error) {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		default:
			return i, nil
		}
	}).SubscribeOn(schedulers.BoundedElastic())
}

func drain(ctx context.Context, f flux.Flux[int]) error {
	return f.Name("p").ForEach(ctx, func(int) error { return nil })
}

// BenchmarkWatching runs each piece of work unwatched and watched by turns, so that both meet the same noise.
func BenchmarkWatching(b *testing.B) {
	for _, work := range []struct {
		name string
		size int
		run  func(ctx context.Context, n int) error
	}{
		{"chain", 20_000, func(ctx context.Context, n int) error {
			return drain(ctx, flux.Range(0, n).Map(func(i int) int { return i * 3 }).Filter(func(i int) bool { return i%2 == 0 }))
		}},
		{"FlatMap", 10_000, func(ctx context.Context, n int) error { return drain(ctx, flux.Range(0, n).FlatMap(quickCall, 16)) }},
		{"MapAsync", 10_000, func(ctx context.Context, n int) error {
			return drain(ctx, flux.Range(0, n).MapAsync(func(_ context.Context, i int) (int, error) { return i, nil }, 16))
		}},
		{"request", 500, func(ctx context.Context, n int) (err error) {
			for i := 0; i < n && err == nil; i++ {
				_, err = quickCall(i).Name("p").Block(ctx)
			}
			return err
		}},
	} {
		b.Run(work.name, func(b *testing.B) {
			inspector := inspect.New()
			defer inspector.Close()
			each := func(ctx context.Context) float64 {
				began := time.Now()
				require.NoError(b, work.run(ctx, work.size))
				return float64(time.Since(began)) / float64(work.size)
			}
			var unwatched, watched []float64
			for b.Loop() {
				unwatched, watched = append(unwatched, each(b.Context())), append(watched, each(inspector.Watch(b.Context())))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(unwatched), "ns/unwatched")
			b.ReportMetric(median(watched), "ns/watched")
			b.ReportMetric(median(watched)/median(unwatched), "ratio")
		})
	}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
