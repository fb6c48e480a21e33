package registry

import "testing"

// BenchmarkOperators times one subscription to each row, over 1,000 elements or a
// Mono's one. A row that waits for ticks measures the clock.
func BenchmarkOperators(b *testing.B) {
	const size = 1000
	for _, r := range registry {
		if r.test != "" {
			continue
		}
		b.Run(r.names[0], func(b *testing.B) {
			if r.is(silent) {
				b.Skip("it never ends")
			}
			b.ReportAllocs()
			e := newEnv(quiet(b.Context()), scenario{size: size, bare: true})
			for b.Loop() {
				if err := r.drain(e.ctx, e, size); err != nil && !r.is(fails) {
					b.Fatal(err)
				}
			}
		})
	}
}
