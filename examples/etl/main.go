// Etl loads a JSON Lines or CSV file of payments into SQLite. Each row ends up either
// stored or as a dead letter, exactly once. After a crash, run it again and it resumes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/millrace-go/millrace/connect"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitDeadLetters = 3
	exitInterrupted = 130 // as shells report SIGINT
)

func main() { os.Exit(run()) }

func run() (status int) {
	database := flag.String("db", "payments.db", "the SQLite `file` to load into")
	deadFile := flag.String("dead", "dead-letters.jsonl", "the `file` to write the bad rows to")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: etl [flags] PAYMENTS.jsonl|PAYMENTS.csv")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 1 {
		flag.Usage()
		return exitUsage
	}
	stop, restore := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer restore()
	context.AfterFunc(stop, restore) // a second Ctrl-C kills

	var counts tally
	hide := counts.showOn(os.Stderr)
	deadLetters, err := loadFile(stop, flag.Arg(0), *database, *deadFile, &counts)
	hide()
	fmt.Println(&counts)

	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "etl:", err)
		return exitFailure
	case stop.Err() != nil:
		return exitInterrupted
	case deadLetters > 0:
		fmt.Fprintln(os.Stderr, "etl: the reasons are in", *deadFile)
		return exitDeadLetters
	}
	return 0
}

// loadFile returns how many dead letters the database holds, from this run and others.
func loadFile(stop context.Context, input, database, deadFile string, counts *tally) (deadLetters int, err error) {
	if err := distinct(input, deadFile); err != nil {
		return 0, err
	}
	books, err := openLedger(database, counts)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", database, err)
	}
	defer func() { err = errors.Join(err, books.Close()) }()
	if err := distinct(database, deadFile); err != nil {
		return 0, err
	}
	err = load(stop, input, books)
	deadLetters, exportErr := books.exportDeadLetters(deadFile)
	return deadLetters, errors.Join(err, exportErr)
}

// load resumes where the last run over this file ended, or starts again if the file has changed.
func load(stop context.Context, input string, books ledger) error {
	name, err := filepath.Abs(input)
	if err != nil {
		return err
	}
	var done position
	if info, err := os.Stat(input); err == nil && info.Mode().IsRegular() { // a pipe could not start again
		if done, err = books.position(name); err != nil {
			return err
		}
	}
	job := books.job(name)
	err = job.run(stop, connect.File(input), done)
	if errors.Is(err, errChanged) {
		books.counts.read.Store(0)
		books.counts.earlier.Store(0)
		return job.run(stop, connect.File(input), position{})
	}
	return err
}

func (l ledger) job(input string) job {
	commit := func(p position) error { return l.commit(input, p) }
	return job{format: formatOf(input), enrich: toEuros, store: l.store, bury: l.bury, commit: commit, counts: l.counts, grace: 10 * time.Second}
}

// distinct refuses to write dead letters over a file that the job needs, which must exist.
func distinct(needed, deadFile string) error {
	info, err := os.Stat(needed)
	if dead, deadErr := os.Stat(deadFile); err == nil && deadErr == nil && os.SameFile(info, dead) {
		return fmt.Errorf("%s cannot also take the dead letters: give -dead another file", needed)
	}
	return err
}
