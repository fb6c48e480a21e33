package flux_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
)

func ExampleFlux_Retry() {
	fmt.Println(flux.Just(1).ConcatWith(flux.Error[int](errors.New("boom"))).Retry(2).ToSlice(context.Background()))
	// Output: [1 1 1] boom
}

func ExampleFlux_RetryWhen() {
	errBusy := errors.New("busy")
	twiceIfBusy := func(rounds flux.Flux[flux.Round]) flux.Flux[flux.Round] {
		return rounds.TakeWhile(func(round flux.Round) bool { return round.Index < 2 && errors.Is(round.Err, errBusy) })
	}
	fmt.Println(flux.Just(1).ConcatWith(flux.Error[int](errBusy)).RetryWhen(twiceIfBusy).ToSlice(context.Background()))
	// Output: [1 1 1] busy
}

func ExampleFlux_Repeat() {
	fmt.Println(flux.Range(1, 2).Repeat(2).ToSlice(context.Background()))
	// Output: [1 2 1 2 1 2] <nil>
}

func ExampleFlux_RepeatWhen() {
	pages := [][]int{{1, 2}, {3}, {}}
	nextPage := flux.Defer(func(context.Context) flux.Flux[int] {
		page := pages[0]
		pages = pages[1:]
		return flux.FromSlice(page)
	})
	untilEmpty := func(rounds flux.Flux[flux.Round]) flux.Flux[flux.Round] {
		return rounds.TakeWhile(func(round flux.Round) bool { return round.Elements > 0 })
	}
	fmt.Println(nextPage.RepeatWhen(untilEmpty).ToSlice(context.Background()))
	// Output: [1 2 3] <nil>
}

func ExampleFlux_OnErrorResume() {
	result := flux.Error[int](errors.New("boom")).OnErrorResume(func(error) flux.Flux[int] { return flux.Range(1, 2) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [1 2] <nil>
}

func ExampleFlux_OnErrorReturn() {
	fmt.Println(flux.Error[int](errors.New("boom")).OnErrorReturn(-1).ToSlice(context.Background()))
	// Output: [-1] <nil>
}

func ExampleFlux_OnErrorMap() {
	result := flux.Error[int](errors.New("boom")).OnErrorMap(func(err error) error { return fmt.Errorf("loading: %w", err) })
	fmt.Println(result.ToSlice(context.Background()))
	// Output: [] loading: boom
}

func ExampleFlux_OnErrorComplete() {
	fmt.Println(flux.Error[int](os.ErrNotExist).OnErrorComplete(os.ErrNotExist).ToSlice(context.Background()))
	fmt.Println(flux.Error[int](os.ErrPermission).OnErrorComplete(os.ErrNotExist).ToSlice(context.Background()))
	// Output:
	// [] <nil>
	// [] permission denied
}

func ExampleFlux_Timeout() {
	got, err := flux.Never[int]().Timeout(time.Millisecond).StartWith(1).ToSlice(context.Background())
	fmt.Println(got, errors.Is(err, millrace.ErrTimeout))
	// Output: [1] true
}

func ExampleDeadLetter() {
	parse := func(_ context.Context, s string) (int, error) { return strconv.Atoi(s) }
	setAside := func(_ context.Context, s string, _ error) error {
		fmt.Println("set aside:", s)
		return nil
	}
	fmt.Println(flux.Just("1", "x", "3").MapAsync(flux.DeadLetter(parse, setAside), 2).ToSlice(context.Background()))
	// Output:
	// set aside: x
	// [1 3] <nil>
}

func ExampleFlux_DrainOn() {
	stop, shutDown := context.WithCancel(context.Background()) // or signal.NotifyContext
	defer shutDown()
	ctx, cancel := streamctx.WithGrace(stop, 30*time.Second)
	defer cancel()

	batches := flux.Range(1, 1000).
		DrainOn(stop).
		DoOnNext(func(n int) {
			if n == 5 {
				shutDown()
			}
		}).
		Buffer(3)
	fmt.Println(batches.ToSlice(ctx))
	// Output: [[1 2 3] [4 5]] <nil>
}
