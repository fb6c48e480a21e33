package main

import (
	"context"
	"fmt"
	"os"
	"time"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/flux"
)

const (
	concurrency = 64
	batchSize   = 500
	batchWait   = 100 * time.Millisecond
	grace       = 30 * time.Second
)

// work stores rows until stop ends. Each is acknowledged as it leaves the
// pipeline, which is after its batch was committed.
func work(stop context.Context, url, database string) error {
	js, err := dial(url)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	books, err := openLedger(database)
	if err != nil {
		return err
	}
	defer books.Close()
	ctx, cancel := streamctx.WithGrace(stop, grace)
	defer cancel()

	done, err := jetstream.Consume(js, stream, consumer, func(messages flux.Flux[*jetstream.Message]) flux.Flux[*row] {
		return messages.
			DrainOn(stop).
			MapAsyncUnordered(enrich, concurrency).
			BufferTimeout(batchSize, batchWait).
			MapAsync(books.store, 1).
			FlatMapIterable(flux.Self)
	}).Count().Block(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("worker %d finished %d rows\n", os.Getpid(), done)
	return nil
}
