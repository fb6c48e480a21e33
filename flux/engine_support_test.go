package flux_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

var errPlanted = errors.New("planted")

// manual is a Subscriber whose demand the test drives.
type manual[T any] struct {
	millrace.Subscription
	onNext func(T)

	mu       sync.Mutex
	elements []T
	err      error
	ends     int
}

func subscribeManually[T any](ctx context.Context, p millrace.Publisher[T]) *manual[T] {
	m := new(manual[T])
	p.Subscribe(ctx, m)
	return m
}

func (m *manual[T]) OnSubscribe(s millrace.Subscription) { m.Subscription = s }
func (m *manual[T]) OnComplete()                         { m.OnError(nil) }

func (m *manual[T]) OnNext(v T) {
	m.mu.Lock()
	m.elements = append(m.elements, v)
	m.mu.Unlock()
	if m.onNext != nil {
		m.onNext(v)
	}
}

func (m *manual[T]) OnError(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.err = err
	m.ends++
}

func (m *manual[T]) seen() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.elements)
}

func (m *manual[T]) outcome() (ends int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.ends, m.err
}

// peakGauge follows how many callbacks are running.
type peakGauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *peakGauge) enter() (leave func()) {
	g.add(1)
	return func() { g.add(-1) }
}

func (g *peakGauge) add(n int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
}

// naturals is an endless source that counts what it has produced.
func naturals(produced *atomic.Int64) flux.Flux[int] {
	return flux.FromSeq(func(yield func(int) bool) {
		for yield(int(produced.Add(1) - 1)) {
		}
	})
}

func firstInts(n int) []int {
	ints := make([]int, n)
	for i := range ints {
		ints[i] = i
	}
	return ints
}

func asyncInt(v int) mono.Mono[int] { return asyncJust(v) }

func asyncJust[T any](v T) mono.Mono[T] {
	return mono.FromFunc(func(context.Context) (T, error) { return v, nil }).SubscribeOn(schedulers.BoundedElastic())
}

func echo[T any](_ context.Context, v T) (T, error) { return v, nil }

func closedWithTest(t *testing.T, p *schedulers.Pool) *schedulers.Pool {
	t.Cleanup(p.Close)
	return p
}
