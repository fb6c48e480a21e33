// Etl loads a JSON Lines file of payments into SQLite. Each row that it reads ends
// up either in the database or in a file of dead letters, also after Ctrl-C.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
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
	deadFile := flag.String("dead", "dead-letters.jsonl", "the `file` to append bad rows to")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: etl [flags] PAYMENTS.jsonl")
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
	err := loadFile(stop, flag.Arg(0), *database, *deadFile, &counts)
	hide()
	fmt.Println(&counts)

	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "etl:", err)
		return exitFailure
	case stop.Err() != nil:
		return exitInterrupted
	case counts.dead.Load() > 0:
		fmt.Fprintln(os.Stderr, "etl: the reasons are in", *deadFile)
		return exitDeadLetters
	}
	return 0
}

func loadFile(stop context.Context, input, database, deadFile string, counts *tally) (err error) {
	if err := distinct(input, deadFile); err != nil {
		return err
	}
	ledger, err := openLedger(database)
	if err != nil {
		return fmt.Errorf("%s: %w", database, err)
	}
	defer func() { err = errors.Join(err, ledger.Close()) }()
	if err := distinct(database, deadFile); err != nil {
		return err
	}
	dead, err := os.OpenFile(deadFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dead.Close()) }()

	job := job{enrich: toEuros, store: ledger.store, dead: &deadLetters{to: dead, counts: counts}, counts: counts, grace: 10 * time.Second}
	return job.run(stop, connect.File(input))
}

// distinct refuses to append dead letters to a file that the job needs, which must
// exist. As the input, it would never end.
func distinct(needed, deadFile string) error {
	info, err := os.Stat(needed)
	if dead, deadErr := os.Stat(deadFile); err == nil && deadErr == nil && os.SameFile(info, dead) {
		return fmt.Errorf("%s cannot also take the dead letters: give -dead another file", needed)
	}
	return err
}
