package mono_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
)

func ExampleMono_Hedge() {
	var attempts atomic.Int64
	read := mono.FromFunc(func(ctx context.Context) (string, error) {
		if attempts.Add(1) == 1 {
			<-ctx.Done() // this replica hangs
			return "", ctx.Err()
		}
		return "row", nil
	})
	fmt.Println(read.Hedge(resilience.NewHedge(1, time.Millisecond)).Block(context.Background()))
	// Output: row <nil>
}

func ExampleFromBatcher() {
	users := resilience.NewBatcher("users", 2, time.Minute, func(_ context.Context, ids []int) (map[int]string, error) {
		fmt.Println("one query for", ids)
		return map[int]string{1: "ada", 2: "grace"}, nil
	})
	defer users.Close()
	fmt.Println(mono.Zip(mono.FromBatcher(users, 1), mono.FromBatcher(users, 2)).Block(context.Background()))
	// Output:
	// one query for [1 2]
	// [ada grace] <nil>
}

func ExampleMono_ShareOnce() {
	runs := 0
	migrate := mono.FromFunc(func(context.Context) (int, error) {
		runs++
		return 0, fmt.Errorf("run %d failed", runs)
	}).ShareOnce()
	fmt.Println(migrate.Block(context.Background()))
	fmt.Println(migrate.Block(context.Background()))
	// Output:
	// 0 run 1 failed
	// 0 run 1 failed
}

func ExampleMono_TimeoutOr() {
	fmt.Println(mono.Never[string]().TimeoutOr(time.Millisecond, mono.Just("cached")).Block(context.Background()))
	// Output: cached <nil>
}
