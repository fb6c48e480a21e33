package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace/connect"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
)

const (
	concurrency  = 16
	batchSize    = 1000
	batchWait    = 200 * time.Millisecond
	maxLineBytes = 64 << 10 // with the rows in flight, this bounds memory
)

var errUnfinished = errors.New("the job failed before this row was stored")

// A row is one line of the input on its way to the ledger.
type row struct {
	connect.Line
	payment
	euroCents int64
	rejection error // why it cannot be stored, if that is its own fault
}

type job struct {
	enrich func(context.Context, *row) (*row, error)
	store  func(context.Context, []*row) error // all or nothing, but for the rows that it rejects
	dead   *deadLetters
	counts *tally
	grace  time.Duration // for the rows in flight, once stop has ended
}

// run loads the input until it or stop ends. A row leaves the pipeline either in a
// stored batch or as a discard, and every discard is a dead letter.
func (j job) run(stop context.Context, input connect.Input) error {
	ctx, cancel := streamctx.WithGrace(stop, j.grace)
	defer cancel()

	err := connect.NumberedLines(input, connect.MaxLineBytes(maxLineBytes), connect.OnBadLine(j.skipLongLine)).
		DrainOn(stop).
		Filter(func(l connect.Line) bool { return strings.TrimSpace(l.Text) != "" }).
		Map(j.admit).
		TryMap(flux.DeadLetter(parse, j.reject)).
		MapAsyncByKey(func(r *row) string { return r.Account }, flux.DeadLetter(j.enrich, j.reject), concurrency).
		BufferTimeout(batchSize, batchWait).
		TryMap(func(ctx context.Context, batch []*row) ([]*row, error) { return batch, j.store(ctx, batch) }).
		DoOnDiscard(j.dead.bury).
		ForEach(ctx, j.settle)
	if deadErr := j.dead.failure(); deadErr != nil && !errors.Is(err, deadErr) {
		err = errors.Join(err, deadErr)
	}
	return err
}

func (j job) admit(line connect.Line) *row {
	j.counts.read.Add(1)
	return &row{Line: line}
}

func (j job) skipLongLine(_ context.Context, bad *connect.LineError) error {
	r := j.admit(bad.Line)
	r.rejection = fmt.Errorf("the line is longer than %d bytes; text holds its start", maxLineBytes)
	j.dead.bury(r)
	return j.dead.failure()
}

// reject notes the reason for the discard that follows. It stops the job once dead
// letters cannot be written.
func (j job) reject(_ context.Context, r *row, reason error) error {
	r.rejection = reason
	return j.dead.failure()
}

func (j job) settle(batch []*row) error {
	for _, r := range batch {
		if r.rejection == nil {
			j.counts.stored.Add(1)
		} else {
			j.dead.bury(r)
		}
	}
	return j.dead.failure()
}
