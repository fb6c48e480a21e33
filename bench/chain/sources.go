package chain

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A source starts a chain. Each leaves the caller's goroutine, as its peers do.
type source struct {
	name  string
	mono  func(in item) one
	plain call
	forks bool // its plain form starts goroutines
}

var sources = []source{
	{"call", onPool, work.Call, false},
	{"Go", onGoroutine, work.Call, false},
	{"Defer(call)", func(in item) one { return mono.Defer(func(context.Context) one { return onPool(in) }) }, work.Call, false},
	{"Just.PublishOn", func(in item) one { return mono.Just(in).PublishOn(schedulers.Parallel()) },
		func(_ context.Context, in item) (item, error) { return in, nil }, false},
	{"FromSupplier.SubscribeOn", func(in item) one {
		return mono.FromSupplier(func() item { return work.Change(in) }).SubscribeOn(schedulers.Parallel())
	}, func(_ context.Context, in item) (item, error) { return work.Change(in), nil }, false},
	{"Create", func(in item) one {
		return mono.Create(func(ctx context.Context, done func(item, error)) { go func() { done(work.Call(ctx, in)) }() })
	}, work.Call, false},
	{"Using(call)", func(in item) one {
		return mono.Using(func(ctx context.Context) (item, error) { return work.Call(ctx, in) }, onPool, release)
	}, using, false},
	{"UsingWhen(call)", func(in item) one {
		return mono.UsingWhen(onPool(in), onPool, func(resource item, _ error) mono.Mono[struct{}] {
			return mono.FromRunnable(func(ctx context.Context) error { return release(ctx, resource) })
		})
	}, using, false},
	{"Zip3(call)", func(in item) one { return mono.Zip3(onPool(in), onPool(in), onPool(in), combine3) }, threeCalls, true},
	{"Zip3(Go)", func(in item) one { return mono.Zip3(onGoroutine(in), onGoroutine(in), onGoroutine(in), combine3) }, threeCalls, true},
	{"Zip(3 calls).Map", func(in item) one {
		return mono.Zip(onPool(in), onPool(in), onPool(in)).Map(func(all []item) item { return combine3(all[0], all[1], all[2]) })
	}, threeCalls, true},
}

func onPool(in item) one {
	return mono.FromFunc(func(ctx context.Context) (item, error) { return work.Call(ctx, in) }).SubscribeOn(schedulers.BoundedElastic())
}

func onGoroutine(in item) one {
	return mono.Go(func(ctx context.Context) (item, error) { return work.Call(ctx, in) })
}

func release(ctx context.Context, _ item) error { return work.Cancelled(ctx) }

func using(ctx context.Context, in item) (item, error) {
	resource, err := work.Call(ctx, in)
	if err != nil {
		return item{}, err
	}
	v, err := work.Call(ctx, resource)
	return v, errors.Join(err, release(ctx, resource))
}

func combine3(a, b, c item) item { return work.Combine(work.Combine(a, b), c) }

func threeCalls(ctx context.Context, in item) (item, error) {
	var results [3]item
	group, ctx := errgroup.WithContext(ctx)
	for i := range results {
		group.Go(func() (err error) { results[i], err = work.Call(ctx, in); return err })
	}
	err := group.Wait()
	return combine3(results[0], results[1], results[2]), err
}
