package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-go/millrace/connect"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/delivery"
)

const (
	concurrency  = 16
	batchSize    = 1000
	batchWait    = 200 * time.Millisecond
	maxLineBytes = 64 << 10 // with the rows in flight, this bounds memory
)

// errLedger marks a failure that is no fault of a row. It ends the job, and the next run goes on from there.
var errLedger = errors.New("the database failed")

// A row is one line of the input on its way to the ledger.
type row struct {
	position
	text string
	payment
	euroCents int64
}

type job struct {
	format format
	enrich func(context.Context, *row) (*row, error)
	store  func([]*row) error // all or nothing
	bury   func(r *row, reason error) error
	commit func(position) error
	counts *tally
	grace  time.Duration // for the rows in flight, once stop has ended
}

// run loads the rows that follow done, until the input or stop ends. It commits the
// position up to which every row is stored or a dead letter.
func (j job) run(stop context.Context, input connect.Input, done position) error {
	ctx, cancel := streamctx.WithGrace(stop, j.grace)
	defer cancel()
	rows := resume(j.format.read(input, connect.MaxLineBytes(maxLineBytes), connect.OnBadLine(j.buryBadLine)), done, j.counts)
	commit := func(_ context.Context, last *row) error { return j.commit(last.position) }

	return delivery.Committed(rows, commit, delivery.OnFailure(j.reject)).
		DrainOn(stop).
		TryMap(j.format.parse).
		MapAsyncByKey(func(r *row) string { return r.Account }, j.enrich, concurrency).
		BufferTimeout(batchSize, batchWait).
		ForEach(ctx, j.store)
}

// buryBadLine takes the rows that never enter the flow.
func (j job) buryBadLine(_ context.Context, bad *connect.LineError) error {
	j.counts.read.Add(1)
	reason := bad.Err
	if errors.Is(reason, connect.ErrLineTooLong) {
		reason = fmt.Errorf("the line is longer than %d bytes; text holds its start", maxLineBytes)
	}
	return j.bury(&row{position: position{}.after(bad.Line), text: bad.Text}, reason)
}

func (j job) reject(_ context.Context, r *row, reason error) error {
	if errors.Is(reason, errLedger) {
		return reason
	}
	return j.bury(r, reason)
}
