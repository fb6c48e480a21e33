package pipeline

import (
	"cmp"
	"context"

	"github.com/destel/rill"
	"github.com/samber/ro"
	conciter "github.com/sourcegraph/conc/iter"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/work"
)

// Where a function takes n, that is about the length of the stream, for sizing buffers.

func toRill(s loop, n int) rillStream {
	out := make(chan rill.Try[item], min(n, work.ChannelSize))
	go func() {
		defer close(out)
		// rill drains a stream that it gives up, so a send needs no select.
		if err := s(func(v item) error { out <- rill.Try[item]{Value: v}; return nil }); err != nil {
			out <- rill.Try[item]{Error: err}
		}
	}()
	return out
}

// toRo makes an "unsafe" observable, which like ro's own sources takes no lock.
func toRo(s loop) observable {
	return ro.NewUnsafeObservableWithContext(func(ctx context.Context, to ro.Observer[item]) ro.Teardown {
		if err := s(func(v item) error { to.NextWithContext(ctx, v); return nil }); err != nil {
			to.ErrorWithContext(ctx, err)
		} else {
			to.CompleteWithContext(ctx)
		}
		return nil
	})
}

func fromRo(ctx context.Context, s observable) loop {
	return func(emit func(item) error) (err error) {
		fail := func(failure error) { err = cmp.Or(err, failure) }
		s.SubscribeWithContext(ctx, ro.NewObserverWithContext(
			func(_ context.Context, v item) {
				if failure := emit(v); failure != nil {
					fail(failure)
				}
			},
			func(_ context.Context, failure error) { fail(failure) },
			func(context.Context) {},
		)).Wait()
		return err
	}
}

// produce runs s on a goroutine. Its error can be read once the channel is closed.
func produce(ctx context.Context, s loop, n int) (<-chan item, *error) {
	out, err := make(chan item, min(n, work.ChannelSize)), new(error)
	go func() {
		defer close(out)
		*err = s(func(v item) error { return work.Send(ctx, out, v) })
	}()
	return out, err
}

func acrossChannel(ctx context.Context, s loop, n int) loop {
	return func(emit func(item) error) error {
		elements, failure := produce(ctx, s, n)
		for v := range elements {
			if err := emit(v); err != nil {
				return err
			}
		}
		return *failure
	}
}

// A callAll makes work.Call for each element, and keeps the order.
type callAll func(ctx context.Context, s loop, n int) loop

func oneByOne(ctx context.Context, s loop, _ int) loop {
	return func(emit func(item) error) error {
		return s(func(v item) error {
			v, err := work.Call(ctx, v)
			if err != nil {
				return err
			}
			return emit(v)
		})
	}
}

var inErrGroup = overSlice(func(ctx context.Context, all []item) ([]item, error) {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for i := range all {
		group.Go(func() (err error) { all[i], err = work.Call(ctx, all[i]); return err })
	}
	return all, group.Wait()
})

var inConc = overSlice(func(ctx context.Context, all []item) ([]item, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return conciter.Mapper[item, item]{MaxGoroutines: concurrency}.MapErr(all, func(in *item) (item, error) {
		v, err := work.Call(ctx, *in)
		if err != nil {
			cancel()
		}
		return v, err
	})
})

func overSlice(calls func(context.Context, []item) ([]item, error)) callAll {
	return func(ctx context.Context, s loop, n int) loop {
		return func(emit func(item) error) error {
			all, err := collect(s, n)
			if err != nil {
				return err
			}
			if all, err = calls(ctx, all); err != nil {
				return err
			}
			return emitAll(all, emit)
		}
	}
}

func collect(s loop, n int) ([]item, error) {
	all := make([]item, 0, n)
	err := s(func(v item) error { all = append(all, v); return nil })
	return all, err
}

func emitAll(all []item, emit func(item) error) error {
	for _, v := range all {
		if err := emit(v); err != nil {
			return err
		}
	}
	return nil
}
