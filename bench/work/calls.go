package work

import (
	"context"
	"sync/atomic"

	"github.com/destel/rill"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/flux"
)

// Ways to make a call for each of the items 0 to N-1, and add up the values.

// Items is the stream of the items 0 to n-1.
func Items(n int) flux.Flux[Item] { return flux.Range(0, n).Map(NewItem) }

// SumItems runs a stream and adds up its values.
func SumItems(ctx context.Context, stream flux.Flux[Item]) (sum int, err error) {
	err = stream.ForEach(ctx, func(v Item) error { sum += v.Value; return nil })
	return sum, err
}

// SumOfCalls is the checksum: it makes the calls one after another.
func SumOfCalls(call CallFunc) func(n int) int {
	return SumOf(func(i int) int {
		v, _ := call(context.Background(), NewItem(i)) // a failure would fail the contenders too
		return v.Value
	})
}

// InErrGroup makes the calls in an errgroup with a limit.
func InErrGroup(call CallFunc, concurrency int) measure.Func {
	return func(t *measure.Trial) (int, error) {
		var sum atomic.Int64
		group, ctx := errgroup.WithContext(t.Ctx)
		group.SetLimit(concurrency)
		for i := range t.N {
			group.Go(func() error {
				v, err := call(ctx, NewItem(i))
				sum.Add(int64(v.Value))
				return err
			})
		}
		err := group.Wait()
		return int(sum.Load()), err
	}
}

// InRill makes the calls in rill.ForEach, which is faster than a rill.Map and a consumer.
func InRill(call CallFunc, concurrency int) measure.Func {
	return func(t *measure.Trial) (int, error) {
		var sum atomic.Int64
		ctx, scope := rill.WithContext(t.Ctx)
		err := rill.ForEach(RillRange(ctx, 0, t.N), concurrency, func(i int) error {
			v, err := call(ctx, NewItem(i))
			sum.Add(int64(v.Value))
			return err
		}, scope)
		return int(sum.Load()), err
	}
}

// InRillStream makes the calls in a rill.Map, which like FlatMap hands the results to one consumer.
func InRillStream(call CallFunc, concurrency int) measure.Func {
	return func(t *measure.Trial) (int, error) {
		return RillSum(rill.Map(RillRange(t.Ctx, 0, t.N), concurrency, func(i int) (int, error) {
			v, err := call(t.Ctx, NewItem(i))
			return v.Value, err
		}))
	}
}

// ForEachRequest makes the calls from [Clients] goroutines.
func ForEachRequest(call CallFunc) measure.Func {
	return func(t *measure.Trial) (int, error) {
		return Requests(t.Ctx, Clients, t.N, func(ctx context.Context, i int) (int, error) {
			v, err := call(ctx, NewItem(i))
			return v.Value, err
		})
	}
}
