package flux_test

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// A pausedReader takes two elements, and then no more until it is told to.
type pausedReader struct{ millrace.Subscription }

func (r *pausedReader) OnSubscribe(s millrace.Subscription) { r.Subscription = s; s.Request(2) }
func (*pausedReader) OnNext(n int)                          { fmt.Print(n, " ") }
func (*pausedReader) OnError(err error)                     { fmt.Println(err) }
func (*pausedReader) OnComplete()                           { fmt.Println("done") }

func ExampleFlux_LimitRate() {
	reader := new(pausedReader)
	flux.Range(1, 100).DoOnNext(func(int) { fmt.Print("read ") }).LimitRate(1).Subscribe(context.Background(), reader)
	reader.Cancel()
	// Output: read 1 read 2 read
}

func ExampleFlux_OnBackpressureBuffer() {
	reader := new(pausedReader)
	flux.Range(1, 9).OnBackpressureBuffer(3, flux.OverflowDropOldest).Subscribe(context.Background(), reader)
	reader.Request(10)
	// Output: 1 2 7 8 9 done
}

func ExampleFlux_OnBackpressureLatest() {
	reader := new(pausedReader)
	flux.Range(1, 9).OnBackpressureLatest().Subscribe(context.Background(), reader)
	reader.Request(10)
	// Output: 1 2 9 done
}

func ExampleFlux_OnBackpressureDrop() {
	flux.Range(1, 9).OnBackpressureDrop().Subscribe(context.Background(), new(pausedReader))
	// Output: 1 2 done
}

func ExampleFlux_OnBackpressureError() {
	flux.Range(1, 9).OnBackpressureError().Subscribe(context.Background(), new(pausedReader))
	// Output: 1 2 millrace: overflow: OnBackpressureError: an element came that the consumer had not requested
}
