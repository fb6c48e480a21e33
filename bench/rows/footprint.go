package rows

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

const (
	bytesEach  measure.Metric = "B each"
	goroutines measure.Metric = "goroutines"
)

const idleTimeout = time.Hour

func idleSubscriptions() measure.Case {
	return measure.Case{
		Row: 14, Title: "100,000 idle subscriptions with a timeout", Elements: 1e5, Checksum: work.Identity,
		Metrics: []measure.Metric{bytesEach, goroutines},
		Contenders: []measure.Contender{
			measure.Millrace(footprint(idleFlux, func(h cancelHandle) bool {
				defer h.Cancel()
				return isOpen(h.Done())
			})),
			measure.Library("ro", footprint(idleObservable, func(s roHandle) bool {
				defer s.Unsubscribe()
				defer s.stopListening()
				return !s.IsClosed()
			})),
			measure.Peer("goroutine", idleGoroutines),
		},
		Targets: []measure.Target{measure.AtMost(512, bytesEach), measure.AtMost(0, goroutines)},
	}
}

type cancelHandle interface {
	Cancel()
	Done() <-chan struct{}
}

func idleFlux(ctx context.Context) cancelHandle {
	return flux.Never[int]().Timeout(idleTimeout).SubscribeFunc(ctx, func(int) {}, func(error) {}, func() {})
}

type roHandle struct {
	ro.Subscription
	stopListening func() bool
}

func idleObservable(ctx context.Context) roHandle {
	// ro.Never would start a goroutine.
	silent := ro.NewUnsafeObservableWithContext(func(context.Context, ro.Observer[int]) ro.Teardown { return nil })
	subscription := ro.Timeout[int](idleTimeout)(silent).SubscribeWithContext(ctx, ro.NoopObserver[int]())
	// ro hands the context on, but does not end a subscription with it.
	return roHandle{subscription, context.AfterFunc(ctx, subscription.Unsubscribe)}
}

func idleGoroutines(t *measure.Trial) (int, error) {
	var running sync.WaitGroup
	defer running.Wait()
	return footprint(func(ctx context.Context) chan struct{} {
		signal := make(chan struct{})
		running.Go(func() {
			defer close(signal)
			timeout := time.After(idleTimeout)
			signal <- struct{}{}
			select {
			case <-signal:
			case <-timeout:
			case <-ctx.Done():
			}
		})
		<-signal
		return signal
	}, func(signal chan struct{}) bool {
		defer func() { signal <- struct{}{} }()
		return isOpen(signal)
	})(t)
}

// footprint reports what N subscriptions keep alive. Its checksum is how many
// of them were still waiting after the measurement.
func footprint[H any](subscribe func(context.Context) H, cancel func(H) (wasWaiting bool)) measure.Func {
	return func(t *measure.Trial) (waiting int, _ error) {
		handles := make([]H, t.N)
		bytesBefore, goroutinesBefore := liveBytes(), runtime.NumGoroutine()
		for i := range handles {
			handles[i] = subscribe(t.Ctx)
		}
		t.Report(bytesEach, (liveBytes()-bytesBefore)/float64(t.N))
		t.Report(goroutines, float64(runtime.NumGoroutine()-goroutinesBefore))
		for _, handle := range handles {
			if cancel(handle) {
				waiting++
			}
		}
		return waiting, nil
	}
}

func liveBytes() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc + stats.StackInuse)
}

func isOpen(done <-chan struct{}) bool {
	select {
	case <-done:
		return false
	default:
		return true
	}
}
