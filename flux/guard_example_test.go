package flux_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/resilience"
)

func ExampleFlux_Guard() {
	exports := resilience.NewBulkhead("exports", 1, 0)
	running := flux.Never[int]().Guard(exports).SubscribeFunc(context.Background(), nil, nil, nil)

	fmt.Println(flux.Range(0, 3).Guard(exports).ToSlice(context.Background()))
	running.Cancel()
	fmt.Println(flux.Range(0, 3).Guard(exports).ToSlice(context.Background()))
	// Output:
	// [] millrace: saturated: bulkhead "exports": 1 of 1 permits in use, 0 waiting, room for 0
	// [0 1 2] <nil>
}

func ExampleFlux_RetryBackoff() {
	feed := flux.Concat[string](flux.Just("hello"), flux.Error[string](errors.New("connection lost")))
	fmt.Println(feed.RetryBackoff(resilience.NewBackoff(1, time.Millisecond)).ToSlice(context.Background()))
	// Output: [hello hello] millrace: retries exhausted: attempt 2: connection lost
}
