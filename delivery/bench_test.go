package delivery_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

// BenchmarkFlow gives the cost of each message beside that of a plain Flux.
func BenchmarkFlow(b *testing.B) {
	type source = flux.Flux[int]
	pushed := func(count int) source {
		return flux.Create(func(_ context.Context, emit func(int) bool) error {
			for n := 0; n < count && emit(n); {
				n++
			}
			return nil
		})
	}
	for _, from := range []struct {
		name    string
		numbers func(count int) source
	}{{"Range", func(count int) source { return flux.Range(0, count) }}, {"Create", pushed}} {
		for _, by := range []struct {
			name string
			run  func(context.Context, source, func(int) error) error
		}{
			{"Flux", func(ctx context.Context, s source, fn func(int) error) error { return s.ForEach(ctx, fn) }},
			{"From", func(ctx context.Context, s source, fn func(int) error) error {
				return delivery.From(s, func(int, error) {}).ForEach(ctx, fn)
			}},
			{"Committed", func(ctx context.Context, s source, fn func(int) error) error {
				return delivery.Committed(s, func(context.Context, int) error { return nil }).ForEach(ctx, fn)
			}},
		} {
			b.Run(from.name+"/"+by.name, func(b *testing.B) {
				b.ReportAllocs()
				seen := 0
				require.NoError(b, by.run(b.Context(), from.numbers(b.N), func(int) error {
					seen++
					return nil
				}))
				require.Equal(b, b.N, seen)
			})
		}
	}
}
