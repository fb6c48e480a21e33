package mono_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

func ExampleMono_Retry() {
	attempts := 0
	flaky := mono.FromFunc(func(context.Context) (int, error) {
		if attempts++; attempts < 3 {
			return 0, fmt.Errorf("attempt %d failed", attempts)
		}
		return attempts, nil
	})
	fmt.Println(flaky.Retry(2).Block(context.Background()))
	// Output: 3 <nil>
}

func ExampleMono_RetryWhen() {
	attempts := 0
	flaky := mono.FromFunc(func(context.Context) (int, error) {
		if attempts++; attempts < 3 {
			return 0, fmt.Errorf("attempt %d failed", attempts)
		}
		return attempts, nil
	})
	once := func(rounds millrace.Publisher[mono.Round]) millrace.Publisher[mono.Round] {
		return flux.From(rounds).Take(1)
	}
	fmt.Println(flaky.RetryWhen(once).Block(context.Background()))
	// Output: 0 attempt 2 failed
}

func ExampleMono_RepeatWhenEmpty() {
	polls := 0
	poll := mono.Defer(func(context.Context) mono.Mono[string] {
		polls++
		return mono.JustOrEmpty(fmt.Sprint("ready at poll ", polls), polls == 3)
	})
	tenTimes := func(rounds millrace.Publisher[mono.Round]) millrace.Publisher[mono.Round] {
		return flux.From(rounds).Take(10)
	}
	fmt.Println(poll.RepeatWhenEmpty(tenTimes).Block(context.Background()))
	// Output: ready at poll 3 <nil>
}

func ExampleMono_OnErrorResume() {
	result := mono.Error[string](errors.New("boom")).OnErrorResume(func(err error) mono.Mono[string] { return mono.Just("after " + err.Error()) })
	fmt.Println(result.Block(context.Background()))
	// Output: after boom <nil>
}

func ExampleMono_OnErrorReturn() {
	fmt.Println(mono.Error[int](errors.New("boom")).OnErrorReturn(-1).Block(context.Background()))
	// Output: -1 <nil>
}

func ExampleMono_OnErrorMap() {
	result := mono.Error[int](errors.New("boom")).OnErrorMap(func(err error) error { return fmt.Errorf("loading: %w", err) })
	fmt.Println(result.Block(context.Background()))
	// Output: 0 loading: boom
}

func ExampleMono_OnErrorComplete() {
	result := mono.Error[int](os.ErrNotExist).OnErrorComplete(os.ErrNotExist).DefaultIfEmpty(8080)
	fmt.Println(result.Block(context.Background()))
	// Output: 8080 <nil>
}

func ExampleMono_Timeout() {
	_, err := mono.Never[int]().Timeout(time.Millisecond).Block(context.Background())
	fmt.Println(errors.Is(err, millrace.ErrTimeout))
	// Output: true
}
