package registry

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
)

const (
	few     = 10
	million = 1_000_000
)

// A caller is one way of running a row.
type caller struct {
	name        string
	batch       int64
	cancellable bool
}

var callers = []caller{
	{"blocking", blocking, false},
	{"cancellable", blocking, true},
	{"unbounded", millrace.Unbounded, false},
	{"one by one", 1, false},
}

// BenchmarkOperators times the making of each row and one subscription to it, for
// each size and caller. A row of a channel or a sink includes filling that. Timers
// are set, but none fires.
func BenchmarkOperators(b *testing.B) {
	defer func(short time.Duration) { tick = short }(tick)
	tick = time.Minute
	for _, r := range registry {
		if r.test != "" || r.is(waits|endless) {
			continue
		}
		b.Run(r.names[0], func(b *testing.B) {
			for _, size := range []int{few, million} {
				b.Run(fmt.Sprint(size), func(b *testing.B) { benchmarkSize(b, r, size) })
			}
		})
	}
}

func benchmarkSize(b *testing.B, r row, size int) {
	elements := countElements(b, r, size)
	if size > few && elements <= few {
		b.Skip("its work does not grow with the size")
	}
	for _, c := range callers {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			run := c.prepare(b, r, newBenchmarkEnv(size))
			for b.Loop() {
				run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(elements), "ns/element")
		})
	}
}

// countElements returns how many elements r takes from its main source or sends,
// whichever is more, and at least 1.
func countElements(tb testing.TB, r row, size int) int {
	var taken atomic.Int64
	e := newBenchmarkEnv(size)
	e.onMain = func(item) { taken.Add(1) }
	sent := caller{batch: blocking}.prepare(tb, r, e)()
	return max(int(taken.Load()), sent, 1)
}

func newBenchmarkEnv(size int) *env {
	e := newEnv(context.Background(), scenario{size: size, bare: true})
	e.benchmark = true
	return e
}

func (c caller) prepare(tb testing.TB, r row, e *env) (run func() (sent int)) {
	ctx, drain := e.ctx, r.drain(e, c.batch)
	if c.cancellable {
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		tb.Cleanup(cancel)
	}
	return func() int {
		sent, err := drain(ctx)
		if err != nil && !r.is(fails) {
			tb.Fatal(err)
		}
		return sent
	}
}

// A row that waits without saying so would have its benchmark measure the clock.
func TestOnlyRowsThatSaySoWait(t *testing.T) {
	for _, r := range registry {
		if r.test != "" || r.is(endless) {
			continue
		}
		var waited bool
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			for _, c := range callers {
				c.prepare(t, r, newBenchmarkEnv(few))()
			}
			waited = time.Since(start) > 0
		})
		assert.Equal(t, r.is(waits), waited, "whether %v waits", r.names)
	}
}

func TestCountElements(t *testing.T) {
	want := map[string]int{"Flux.Count": few, "Flux.Take": 3, "Flux.ConcatWith": 2 * few, "flux.Range": few, "Mono.Map": 1, "flux.Empty": 1}
	got := map[string]int{}
	for _, r := range registry {
		if name := r.names[0]; want[name] > 0 {
			got[name] = countElements(t, r, few)
		}
	}
	require.Equal(t, want, got)
}
