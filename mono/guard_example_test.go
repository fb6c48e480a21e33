package mono_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func ExampleMono_Guard() {
	charge := mono.Error[string](errors.New("bad gateway")).Guard(resilience.NewBreaker("payments", 1, time.Minute))
	for range 2 {
		_, err := charge.Block(context.Background())
		fmt.Println(err)
	}
	// Output:
	// bad gateway
	// millrace: circuit open: breaker "payments": in its cool-down of 1m0s
}

func ExampleMono_RetryBackoff() {
	attempts := 0
	flaky := mono.FromFunc(func(context.Context) (int, error) {
		if attempts++; attempts < 3 {
			return 0, errors.New("try again")
		}
		return attempts, nil
	})
	fmt.Println(flaky.RetryBackoff(resilience.NewBackoff(5, time.Millisecond)).Block(context.Background()))
	// Output: 3 <nil>
}
