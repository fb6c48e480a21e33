// Workers loads payments from JSON Lines into SQLite, as the etl example does, but
// spreads the rows over several processes through NATS JetStream or Kafka.
//
//	go run . [-broker kafka] [-in payments.jsonl] [-db payments.db] [-workers 3]
//
// It embeds the server, starts copies of itself as workers, and makes up its input
// if given none. Kill a worker, and the others take over its rows. Ctrl-C lets each
// finish the rows that it holds.
//
// A row may be delivered twice, so it is stored under its line number. Rows of one
// account are in no order, since any worker may get any of them.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	var c config
	flag.StringVar(&c.broker, "broker", "jetstream", "the `broker` to embed: jetstream or kafka")
	flag.StringVar(&c.input, "in", "", "JSON Lines `file` of payments (default: made-up ones)")
	flag.IntVar(&c.rows, "rows", 100_000, "how many payments to make up")
	flag.StringVar(&c.database, "db", "", "new SQLite `file` to write (default: a temporary one)")
	flag.IntVar(&c.workers, "workers", 3, "how many worker processes to start")
	join := flag.String("join", "", "be a worker of the server at this `address`, until standard input closes")
	flag.Parse()

	if err := run(c, *join); err != nil {
		fmt.Fprintln(os.Stderr, "workers:", err)
		os.Exit(1)
	}
}

func run(c config, join string) error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q: name the input with -in", flag.Arg(0))
	case brokers[c.broker] == nil:
		return fmt.Errorf("-broker is %q, and must be jetstream or kafka", c.broker)
	case c.workers < 1:
		return fmt.Errorf("-workers is %d, and must be at least 1", c.workers)
	case c.rows < 0:
		return fmt.Errorf("-rows is %d, and must be at least 0", c.rows)
	case join != "" && c.database == "":
		return errors.New("-join needs -db")
	}
	stop, cancel := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer cancel()
	if join == "" {
		return coordinate(stop, c)
	}
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, os.Stdin) // it closes also if the coordinator dies
	}()
	return work(stop, brokers[c.broker], join, c.database)
}
