package guide_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func Example_readme() {
	err := flux.FromSlice(ids).
		FlatMapSequential(func(id int) mono.Mono[Order] {
			return mono.FromFunc(func(ctx context.Context) (Order, error) { return db.Find(ctx, id) }).
				SubscribeOn(schedulers.BoundedElastic()).
				Timeout(time.Second).
				Retry(2)
		}, 16).
		PublishOn(schedulers.Parallel()).
		Map(render).
		BufferTimeout(3, time.Minute).
		ForEach(ctx, write)
	fmt.Println(err)
	// Output:
	// [#1 $2.50 #2 $5.00 #3 $7.50]
	// [#4 $10.00 #5 $12.50]
	// <nil>
}

func Example_first() {
	lines, err := flux.FromSlice(ids).MapAsync(db.Find, 4).Map(render).Take(2).ToSlice(ctx)
	fmt.Println(lines, err)
	// Output: [#1 $2.50 #2 $5.00] <nil>
}

func Example_backpressure() {
	produced := 0
	endless := flux.Create(func(_ context.Context, emit func(int) bool) error {
		for produced++; emit(produced); {
			produced++
		}
		return nil
	})
	batches, err := endless.Buffer(2).Take(3).ToSlice(ctx)
	fmt.Println(batches, err, produced)
	// Output: [[1 2] [3 4] [5 6]] <nil> 6
}

func Example_errors() {
	find := flux.DeadLetter(db.Find, func(_ context.Context, id int, err error) error {
		if errors.Is(err, errNoOrder) {
			fmt.Println("skipped", id)
			return nil
		}
		return err
	})
	orders, err := flux.Just(1, -7, 2).MapAsync(find, 4).ToSlice(ctx)
	fmt.Println(orders, err)
	// Output:
	// skipped -7
	// [{1 250} {2 500}] <nil>
}

func Example_discards() {
	_, err := flux.Concat(flux.Just(1, 2, 3), flux.Error[int](errNoOrder)).
		Buffer(2).
		DoOnDiscard(func(id int) { fmt.Println("not delivered:", id) }).
		ToSlice(ctx)
	fmt.Println(err)
	// Output:
	// not delivered: 3
	// no such order
}

func Example_shutdown() {
	stop, interrupt := context.WithCancel(ctx) // or signal.NotifyContext
	defer interrupt()
	ctx, cancel := streamctx.WithGrace(stop, 10*time.Second)
	defer cancel()

	err := flux.Range(1, 1_000_000).
		DrainOn(stop).
		DoOnNext(func(id int) {
			if id == 3 {
				interrupt()
			}
		}).
		MapAsync(db.Find, 4).
		Map(render).
		Buffer(100).
		ForEach(ctx, write)
	fmt.Println(err)
	// Output:
	// [#1 $2.50 #2 $5.00 #3 $7.50]
	// <nil>
}
