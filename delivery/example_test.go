package delivery_test

import (
	"context"
	"fmt"
	"strconv"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

func parse(_ context.Context, text string) (int, error) { return strconv.Atoi(text) }

func ExampleFrom() {
	ctx := context.Background()
	messages := flux.Just("1", "2", "three", "4")
	settle := func(message string, err error) { fmt.Println("settled", message, err) }
	deadLetter := func(_ context.Context, message string, _ error) error {
		fmt.Println("dead letter", message)
		return nil
	}
	store := func(batch []int) error {
		fmt.Println("stored", batch)
		return nil
	}

	err := delivery.From(messages, settle, delivery.OnFailure(deadLetter)).
		TryMap(parse).
		Filter(func(n int) bool { return n%2 == 0 }).
		Buffer(100).
		ForEach(ctx, store)
	fmt.Println(err)
	// Output:
	// settled 1 <nil>
	// dead letter three
	// settled three <nil>
	// stored [2 4]
	// settled 2 <nil>
	// settled 4 <nil>
	// <nil>
}

func ExampleCommitted() {
	ctx := context.Background()
	var position string
	save := func(_ context.Context, last string) error {
		position = last
		return nil
	}
	lines := flux.Just("1", "2", "three", "4")

	err := delivery.Committed(lines, save).TryMap(parse).ForEach(ctx, func(int) error { return nil })
	fmt.Println(err)
	fmt.Println("resume after", position)
	// Output:
	// strconv.Atoi: parsing "three": invalid syntax
	// resume after 2
}

func ExampleUsing() {
	connect := func(context.Context) (string, error) { return "connection", nil }
	consume := func(conn string) delivery.Flow[int] {
		return delivery.From(flux.Just(1, 2), func(n int, _ error) { fmt.Println("acknowledged", n, "on", conn) })
	}
	disconnect := func(_ context.Context, conn string) error {
		fmt.Println("closed", conn)
		return nil
	}

	err := delivery.Using(connect, consume, disconnect).Buffer(10).ForEach(context.Background(), func([]int) error { return nil })
	fmt.Println(err)
	// Output:
	// acknowledged 1 on connection
	// acknowledged 2 on connection
	// closed connection
	// <nil>
}
