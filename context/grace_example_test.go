package streamctx_test

import (
	"context"
	"fmt"
	"time"

	streamctx "github.com/millrace-go/millrace/context"
)

func ExampleWithGrace() {
	stop, shutDown := context.WithCancel(context.Background())
	ctx, cancel := streamctx.WithGrace(stop, time.Millisecond)
	defer cancel()

	shutDown()
	<-ctx.Done()
	fmt.Println(context.Cause(ctx))
	// Output: millrace: timeout: still running 1ms after the stop
}
