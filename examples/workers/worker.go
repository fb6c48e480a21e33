package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	streamctx "github.com/millrace-go/millrace/context"
)

const (
	concurrency = 64
	batchSize   = 500
	batchWait   = 100 * time.Millisecond
	grace       = 30 * time.Second
)

// work stores rows until stop ends. The flow settles each with the broker once its
// batch, or its dead letter, is in the database.
func work(stop context.Context, from broker, address, database string) error {
	books, err := openLedger(database)
	if err != nil {
		return err
	}
	defer books.Close()
	ctx, cancel := streamctx.WithGrace(stop, grace)
	defer cancel()

	var finished atomic.Int64
	reject := func(ctx context.Context, m message, reason error) error {
		bad, is := errors.AsType[badRowError](reason)
		if !is {
			return reason // no fault of the row: leave it to the other workers
		}
		finished.Add(1)
		return books.bury(ctx, m, bad)
	}
	store := func(batch []*row) error {
		err := books.store(ctx, batch)
		if err == nil {
			finished.Add(int64(len(batch)))
		}
		return err
	}

	err = from.consume(address, reject).
		DrainOn(stop).
		MapAsyncUnordered(enrich, concurrency).
		BufferTimeout(batchSize, batchWait).
		ForEach(ctx, store)
	if err != nil {
		return err
	}
	fmt.Printf("worker %d finished %d rows\n", os.Getpid(), finished.Load())
	return nil
}
