package flux_test

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/flux"
)

func ExampleInterval() {
	fmt.Println(flux.Interval(time.Millisecond).Take(3).ToSlice(context.Background()))
	// Output: [0 1 2] <nil>
}

func ExampleIntervalAfter() {
	fmt.Println(flux.IntervalAfter(0, time.Hour).Take(1).ToSlice(context.Background()))
	// Output: [0] <nil>
}

func ExampleFlux_BufferTimeout() {
	fmt.Println(flux.Range(1, 5).BufferTimeout(2, time.Minute).ToSlice(context.Background()))
	// Output: [[1 2] [3 4] [5]] <nil>
}
