package guide_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func Example_readme() {
	err := flux.FromSlice(ids).
		MapAsync(db.Find, 16). // 16 queries at a time, with the results in order
		Map(render).
		BufferTimeout(100, time.Second). // batches of 100, or what came in a second
		ForEach(ctx, write)
	fmt.Println(err)
	// Output:
	// [#1 $2.50 #2 $5.00 #3 $7.50 #4 $10.00 #5 $12.50]
	// <nil>
}

func Example_call() {
	order, err := mono.Go(db.Latest).Timeout(time.Second).Retry(2).Block(ctx)
	fmt.Println(order, err)
	// Output: {5 1250} <nil>
}

func Example_zip() {
	page, err := mono.Zip2(mono.Go(db.Latest), mono.Go(greeting), func(o Order, hello string) string {
		return hello + ", your last order is " + render(o)
	}).Block(ctx)
	fmt.Println(page, err)
	// Output: Good morning, your last order is #5 $12.50 <nil>
}

func Example_callForEach() {
	find := func(id int) mono.Mono[Order] {
		return mono.Go(func(ctx context.Context) (Order, error) { return db.Find(ctx, id) }).
			Timeout(time.Second).
			Retry(2).
			OnErrorComplete(errNoOrder)
	}
	orders, err := flux.Just(1, -7, 2).FlatMapSequential(find, 16).ToSlice(ctx)
	fmt.Println(orders, err)
	// Output: [{1 250} {2 500}] <nil>
}

func Example_guards() {
	bulkhead := resilience.NewBulkhead("db", 16, 200*time.Millisecond)
	breaker := resilience.NewBreaker("db", 5, 10*time.Second)

	order, err := mono.Go(db.Latest).
		Timeout(time.Second).
		Guard(bulkhead).
		Guard(breaker).
		RetryBackoff(resilience.NewBackoff(2, 10*time.Millisecond)).
		Block(ctx)
	fmt.Println(order, err)
	// Output: {5 1250} <nil>
}

func Example_flow() {
	acknowledge := func(id int, err error) { fmt.Println("message", id, "settled:", err) }
	err := delivery.From(flux.Just(1, 2), acknowledge).
		MapAsync(db.Find, 4).
		Map(render).
		Buffer(100).
		ForEach(ctx, write)
	fmt.Println(err)
	// Output:
	// [#1 $2.50 #2 $5.00]
	// message 1 settled: <nil>
	// message 2 settled: <nil>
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
		for {
			produced++
			if !emit(produced) {
				return nil
			}
		}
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
