package tck_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
	"github.com/millrace-go/millrace/tck"
)

var errDown = errors.New("down")

type numbers = flux.Flux[int]

func TestMillraceFlux(t *testing.T) {
	for name, apply := range map[string]func(numbers) numbers{
		"Range":       func(f numbers) numbers { return f },
		"PublishOn":   func(f numbers) numbers { return f.PublishOn(schedulers.Parallel()) },
		"SubscribeOn": func(f numbers) numbers { return f.SubscribeOn(schedulers.BoundedElastic()) },
		"FlatMap":     func(f numbers) numbers { return f.FlatMap(mono.Just[int], 4) },
		"MapAsync": func(f numbers) numbers {
			return f.MapAsync(func(_ context.Context, i int) (int, error) { return i, nil }, 4)
		},
	} {
		t.Run(name, func(t *testing.T) {
			tck.VerifyPublisher(t, func(n int64) millrace.Publisher[int] { return apply(flux.Range(0, int(n))) },
				tck.Strict(), tck.ConcurrentCalls(), tck.Failing(func() numbers { return apply(flux.Error[int](errDown)) }))
		})
	}
	t.Run("FromSeq", func(t *testing.T) {
		tck.VerifyPublisher(t, func(n int64) millrace.Publisher[int] { return flux.FromSeq(slices.Values(make([]int, n))) },
			tck.Strict(), tck.ConcurrentCalls(), tck.Failing(func() numbers { return flux.FromSeq(func(func(int) bool) { panic(errDown) }) }))
	})
}

func TestMillraceMono(t *testing.T) {
	call := func(err error) mono.Mono[int] {
		return mono.FromFunc(func(context.Context) (int, error) { return 1, err }).SubscribeOn(schedulers.BoundedElastic())
	}
	tck.VerifyPublisher(t, func(n int64) millrace.Publisher[int] {
		if n == 0 {
			return mono.Empty[int]()
		}
		return call(nil)
	}, tck.Strict(), tck.ConcurrentCalls(), tck.MaxElements(1), tck.Failing(func() mono.Mono[int] { return call(errDown) }))
}
