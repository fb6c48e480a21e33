package mono_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestALateRequestDoesNotRunTheWorkOfAnotherGoroutine(t *testing.T) {
	slow := func(context.Context) (int, error) { time.Sleep(time.Hour); return 1, nil }
	quick := func(context.Context) (int, error) { return 1, nil }
	goroutines := schedulers.Goroutines()
	for name, m := range map[string]number{
		"Go":              mono.Go(slow),
		"PublishOn":       mono.FromFunc(slow).PublishOn(goroutines),
		"a chain":         mono.Just(0).TryMap(func(ctx context.Context, _ int) (int, error) { return slow(ctx) }).SubscribeOn(goroutines),
		"a Flux above it": flux.Just(0).TryMap(func(ctx context.Context, _ int) (int, error) { return slow(ctx) }).Last().SubscribeOn(goroutines),
		"a zip":           mono.Zip2(mono.Go(slow), mono.Go(slow), func(a, b int) int { return a * b }),
		"below the hop":   mono.Go(quick).Then(mono.FromFunc(slow)),
		"below a pool":    mono.FromFunc(quick).SubscribeOn(schedulers.BoundedElastic()).Then(mono.FromFunc(slow)),
		"below PublishOn": mono.Empty[int]().PublishOn(schedulers.BoundedElastic()).SwitchIfEmpty(mono.FromFunc(slow)),
		"a known value":   mono.Go(quick).ThenReturn(0).TryMap(func(ctx context.Context, _ int) (int, error) { return slow(ctx) }),
		"UsingWhen":       mono.UsingWhen(mono.Go(quick), mono.Just[int], func(int, error) number { return mono.FromFunc(slow) }),
		"Using": mono.Using(func(context.Context) (int, error) { return 0, nil }, func(int) number { return mono.Go(slow) },
			func(context.Context, int) error { return nil }),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &lateRequester{}
				m.Subscribe(t.Context(), r)
				synctest.Wait()
				began := time.Now()
				r.Request(1)
				assert.Zero(t, time.Since(began), "Request waited for the call")
				time.Sleep(time.Hour)
				synctest.Wait()
				assert.Equal(t, []int{1}, r.values)
			})
		})
	}
}

type lateRequester struct {
	millrace.Subscription
	values []int
}

func (r *lateRequester) OnSubscribe(s millrace.Subscription) { r.Subscription = s }
func (r *lateRequester) OnNext(v int)                        { r.values = append(r.values, v) }
func (*lateRequester) OnError(error)                         {}
func (*lateRequester) OnComplete()                           {}
