package schedulers_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func ExampleNewBoundedElastic() {
	tiny := schedulers.NewBoundedElastic("tiny", 1, 2)
	release := make(chan struct{})
	for range 4 {
		fmt.Println(tiny.Schedule(func() { <-release }))
	}
	close(release)
	fmt.Println(tiny.Shutdown(context.Background()), tiny.Stats().Completed)
	// Output:
	// <nil>
	// <nil>
	// <nil>
	// millrace: task rejected: scheduler "tiny" is full: 1 running, 3 queued, room for 2
	// <nil> 3
}

func ExampleNewWorker() {
	account := schedulers.NewWorker("account-7", schedulers.Parallel(), 100)
	for _, step := range []string{"open", "deposit", "close"} {
		if err := account.Schedule(func() { fmt.Println(step) }); err != nil {
			fmt.Println(err)
		}
	}
	fmt.Println(account.Shutdown(context.Background()))
	// Output:
	// open
	// deposit
	// close
	// <nil>
}

func ExampleAfter() {
	timer := schedulers.After(schedulers.Parallel(), time.Millisecond, func() { fmt.Println("due") })
	fmt.Println(timer.Wait())
	// Output:
	// due
	// <nil>
}

func ExampleReplace() {
	traced := schedulers.Decorate(schedulers.BoundedElastic(), func(task func()) func() {
		return func() {
			fmt.Println("a task starts")
			task()
		}
	})
	ctx := schedulers.Replace(context.Background(), schedulers.BoundedElastic(), traced)
	fmt.Println(mono.Just(1).SubscribeOn(schedulers.BoundedElastic()).Block(ctx))
	// Output:
	// a task starts
	// 1 <nil>
}
