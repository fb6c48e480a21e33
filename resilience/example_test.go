package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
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

func ExampleNewKeyed() {
	tenants := resilience.NewKeyed("tenants", 10_000, time.Minute, func(tenant string) *resilience.RateLimit {
		return resilience.NewRateLimit(tenant, 1, 1, 0)
	})
	for _, tenant := range []string{"acme", "acme", "zenith"} {
		err := tenants.For(tenant).Do(context.Background(), func(context.Context) error { return nil })
		fmt.Println(tenant, "refused:", errors.Is(err, resilience.ErrSaturated))
	}
	// Output:
	// acme refused: false
	// acme refused: true
	// zenith refused: false
}

func ExampleNewBudget() {
	budget := resilience.NewBudget(0.1, 5)
	policy := resilience.NewBackoff(3, time.Millisecond, resilience.RetryBudget(budget))

	attempts := 0
	for range 100 {
		_ = policy.Do(context.Background(), func(context.Context) error {
			attempts++
			return errDown
		})
	}
	fmt.Println(attempts)
	// Output: 115
}

func ExampleHedge_Do() {
	var attempts atomic.Int64
	read := func(ctx context.Context) (string, error) {
		if attempts.Add(1) == 1 {
			<-ctx.Done() // this replica hangs
			return "", ctx.Err()
		}
		return "row", nil
	}
	fmt.Println(resilience.NewHedge(1, time.Millisecond).Do(context.Background(), read, nil))
	// Output: row <nil>
}

func queryNames(context.Context, []int) (map[int]string, error) {
	return map[int]string{7: "seven"}, nil
}

func ExampleNewBatcher() {
	ctx := context.Background()
	users := resilience.NewBatcher("users", 100, 2*time.Millisecond, queryNames)
	defer users.Close()

	name, err := users.Load(ctx, 7)
	fmt.Println(name, err)
	// Output: seven <nil>
}
