package executors_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/panjf2000/ants/v2"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func Example_ants() {
	pool, err := ants.NewPool(1, ants.WithNonblocking(true))
	if err != nil {
		panic(err)
	}
	defer pool.Release()
	scheduler := schedulers.FromExecutor("ants", pool.Submit)

	release := make(chan string)
	call := mono.FromFunc(func(context.Context) (string, error) { return <-release, nil }).SubscribeOn(scheduler)
	first := call.SubscribeFunc(context.Background(), func(v string) { fmt.Println(v) }, nil, nil)

	_, err = call.Block(context.Background())
	fmt.Println(errors.Is(err, schedulers.ErrRejected), errors.Is(err, ants.ErrPoolOverload))
	release <- "ran on ants"
	fmt.Println(first.Wait())
	// Output:
	// true true
	// ran on ants
	// <nil>
}
