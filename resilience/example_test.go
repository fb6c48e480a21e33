package resilience_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

func Example() {
	ctx := context.Background()
	charge := func(context.Context) (string, error) { return "", errDown }

	bulkhead := resilience.NewBulkhead("payments", 16, 200*time.Millisecond)
	breaker := resilience.NewBreaker("payments", 5, 10*time.Second)

	status, err := mono.FromFunc(charge).
		SubscribeOn(schedulers.BoundedElastic()).
		Timeout(time.Second).
		Guard(bulkhead).
		Guard(breaker).
		RetryBackoff(resilience.NewBackoff(2, 10*time.Millisecond)).
		OnErrorReturn("pending").
		Block(ctx)
	fmt.Println(status, err, breaker.Stats().Admitted)
	// Output: pending <nil> 3
}

func ExampleBulkhead_Do() {
	ctx := context.Background()
	bulkhead := resilience.NewBulkhead("db", 4, time.Second)
	err := bulkhead.Do(ctx, func(context.Context) error {
		fmt.Println(bulkhead.Stats().InUse, "in use")
		return nil
	})
	fmt.Println(err)
	// Output:
	// 1 in use
	// <nil>
}
