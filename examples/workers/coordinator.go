package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

const maxLineBytes = 512 << 10 // well within either server's limit on a message

type config struct {
	broker, input, database string
	rows, workers           int
}

func (c config) lines() flux.Flux[connect.Line] {
	if c.input == "" {
		return madeUp(c.rows)
	}
	return connect.NumberedLines(connect.File(c.input), connect.MaxLineBytes(maxLineBytes)).
		Filter(func(line connect.Line) bool { return strings.TrimSpace(line.Text) != "" })
}

// coordinate runs the whole job, or as much as is done when stop ends.
func coordinate(stop context.Context, c config) error {
	dir, err := os.MkdirTemp("", "workers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	c.database = cmp.Or(c.database, filepath.Join(dir, "payments.db"))
	books, err := openLedger(c.database)
	if err != nil {
		return err
	}
	defer books.Close()
	if _, err := books.Exec(schema); err != nil {
		return fmt.Errorf("setting up %s: %w", c.database, err)
	}

	address, shutDown, err := brokers[c.broker].serve(dir, c.workers)
	if err != nil {
		return err
	}
	defer shutDown()

	queued, err := distribute(stop, c, address, books)
	if err != nil {
		return err
	}
	stored, dead, err := books.totals()
	if err != nil {
		return err
	}
	fmt.Printf("%d rows queued: %d stored, %d dead letters, %d not begun\n", queued, stored, dead, queued-stored-dead)
	return context.Cause(stop)
}

// distribute queues the input for a crew of workers, and returns when they have ended.
func distribute(stop context.Context, c config, address string, books ledger) (queued int64, err error) {
	ctx := context.WithoutCancel(stop)
	var workers crew
	defer workers.dismiss()
	for range c.workers {
		if err := workers.hire(c.broker, address, c.database); err != nil {
			return 0, err
		}
	}
	staffed, abandon := context.WithCancel(stop)
	go func() {
		defer abandon()
		workers.running.Wait()
	}()

	queued, err = brokers[c.broker].enqueue(ctx, address, c.lines().DrainOn(staffed))
	if err != nil {
		return 0, err
	}
	finished, err := flux.Interval(50*time.Millisecond).
		DrainOn(staffed).
		MapAsync(func(context.Context, int64) (int64, error) {
			stored, dead, err := books.totals()
			return stored + dead, err
		}, 1).
		Any(func(handled int64) bool { return handled == queued }).
		Block(ctx)
	if err == nil && !finished && stop.Err() == nil {
		err = errNoWorkers
	}
	return queued, err
}
