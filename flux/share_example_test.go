package flux_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_Publish() {
	ctx := context.Background()
	hot := flux.Just(1, 2, 3).Publish()
	sum, product := 0, 1
	adding := hot.Flux().SubscribeFunc(ctx, func(n int) { sum += n }, nil, nil)
	multiplying := hot.Flux().SubscribeFunc(ctx, func(n int) { product *= n + 1 }, nil, nil)
	hot.Connect(ctx)
	if adding.Wait() == nil && multiplying.Wait() == nil {
		fmt.Println(sum, product)
	}
	// Output: 6 24
}

func ExampleFlux_PublishWith() {
	fmt.Println(flux.Just(1, 2, 3).
		PublishWith(func(f flux.Flux[int]) flux.Flux[int] {
			return f.ZipWith(f.Skip(1), func(a, b int) int { return a + b })
		}).
		ToSlice(context.Background()))
	// Output: [3 5] <nil>
}

func ExampleFlux_Share() {
	shared := flux.Just(1, 2).Share()
	fmt.Println(shared.ToSlice(context.Background()))
	fmt.Println(shared.ToSlice(context.Background())) // the first has left, so it starts afresh
	// Output:
	// [1 2] <nil>
	// [1 2] <nil>
}

func ExampleFlux_ShareNext() {
	fmt.Println(flux.Just("a", "b").ShareNext().Block(context.Background()))
	// Output: a <nil>
}

func ExampleConnectable_Flux() {
	hot := flux.Just(1, 2).Publish()
	hot.Connect(context.Background()) // the elements wait for somebody
	fmt.Println(hot.Flux().ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleConnectable_Subscribe() {
	hot := flux.Just(1, 2).Replay()
	hot.Connect(context.Background())
	fmt.Println(flux.Concat(hot, hot).ToSlice(context.Background())) // a Connectable is a Publisher
	// Output: [1 2 1 2] <nil>
}

func ExampleConnectable_Connect() {
	connection := flux.Never[int]().Publish().Connect(context.Background())
	connection.Cancel()
	fmt.Println(connection.Wait())
	// Output: context canceled
}

func ExampleConnectable_AutoConnect() {
	hot := flux.Just(1, 2).Publish().AutoConnect(2)
	fmt.Println(hot.ZipWith(hot, func(a, b int) int { return a * b }).ToSlice(context.Background()))
	// Output: [1 4] <nil>
}

func ExampleConnectable_RefCount() {
	hot := flux.Range(0, 1_000_000).Publish().RefCount(1, 0)
	fmt.Println(hot.Take(2).ToSlice(context.Background())) // leaving cancels the source
	// Output: [0 1] <nil>
}

func ExampleFlux_Replay() {
	hot := flux.Just(1, 2, 3).Replay()
	if hot.Connect(context.Background()).Wait() == nil {
		fmt.Println(hot.Flux().ToSlice(context.Background()))
	}
	// Output: [1 2 3] <nil>
}

func ExampleHistory() {
	hot := flux.Just(1, 2, 3).Replay(flux.History(2))
	if hot.Connect(context.Background()).Wait() == nil {
		fmt.Println(hot.Flux().ToSlice(context.Background()))
	}
	// Output: [2 3] <nil>
}

func ExampleFlux_Cache() {
	cached := flux.Just(1).DoOnNext(func(int) { fmt.Println("loading") }).Cache()
	fmt.Println(flux.Concat(cached, cached).ToSlice(context.Background()))
	// Output:
	// loading
	// [1 1] <nil>
}

func ExampleTTL() {
	loads := 0
	cached := flux.Just(1).DoOnNext(func(int) { loads++ }).Cache(flux.TTL(time.Hour))
	got, err := flux.Concat(cached, cached).ToSlice(context.Background())
	fmt.Println(got, err, loads)
	// Output: [1 1] <nil> 1
}
