package delivery

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/permit"
)

// A receipt counts the values in flight that were made of a message, or of a batch of them.
//
// Each item holds one count, and so does an inner stream until it ends. The last release
// settles the message. An item that a stage drops because the stream has ended is never
// released: the end of the run settles its message as unfinished.
type receipt interface {
	retain()
	release()
	// fail hands the message to the failure handler, unless it has been there. If no
	// handler takes the failure, it rejects the message and returns the flow's error.
	fail(ctx context.Context, err error) error
	// reject makes the message settle with err, unless it was rejected before.
	reject(err error)
	// rejected reports whether all its messages are.
	rejected() bool

	// These are the methods of flow.Log, for the receipt's messages.
	awaited() bool
	withdrawn() bool
	partition() flow.Partition // nil for a batch

	original() any
}

// An entry is the receipt of one message. Only who holds a count may use it: once settled, it has no message.
type entry[M any] struct {
	ledger    *ledger[M]
	message   M
	rejection atomic.Pointer[error]
	extra     atomic.Int32 // counts beyond the first, so it is negative once settled
	handled   atomic.Bool
}

func (e *entry[M]) retain() { e.extra.Add(1) }

func (e *entry[M]) release() {
	if e.extra.Add(-1) == -1 {
		e.ledger.close(e, nil)
	}
}

func (e *entry[M]) open() bool { return e.extra.Load() >= 0 }

func (e *entry[M]) fail(ctx context.Context, err error) error {
	handle := e.ledger.onFailure
	if permit.IsRefusal(err) {
		handle = e.ledger.onRefusal
	}
	if handle != nil {
		if e.handled.Swap(true) {
			return nil
		}
		if err = handle(ctx, e.message, err); err == nil || errors.Is(err, millrace.ErrSkip) {
			return nil
		}
	}
	e.reject(err)
	return err
}

func (e *entry[M]) reject(err error) {
	if permit.IsRefusal(err) {
		err = unfinishedBy(err)
	}
	e.rejection.CompareAndSwap(nil, &err)
}

func (e *entry[M]) rejected() bool { return e.rejection.Load() != nil }

func (e *entry[M]) awaited() bool   { return e.ledger.log != nil && e.ledger.log.Awaited(e.message) }
func (e *entry[M]) withdrawn() bool { return e.ledger.log != nil && e.ledger.log.Withdrawn(e.message) }
func (e *entry[M]) original() any   { return e.ledger.original(e.message) }

func (e *entry[M]) partition() flow.Partition { return e.ledger.partitions.PartitionOf(e.message) }

// A batch is the receipt of several values, and holds one count of each of theirs.
type batch struct {
	parts []receipt
	prune any // a func(S) S for its slice type, until a callback has had it
	extra atomic.Int64
}

func (b *batch) retain() { b.extra.Add(1) }

func (b *batch) release() {
	if b.extra.Add(-1) == -1 {
		for _, part := range b.parts {
			part.release()
		}
	}
}

func (b *batch) fail(ctx context.Context, err error) (fatal error) {
	for _, part := range b.parts {
		switch {
		case fatal != nil:
			part.reject(err)
		case part.withdrawn():
			part.reject(ErrUnfinished)
		default:
			fatal = part.fail(ctx, err)
		}
	}
	return fatal
}

func (b *batch) reject(err error) {
	for _, part := range b.parts {
		part.reject(err)
	}
}

func (b *batch) awaited() bool { return slices.ContainsFunc(b.parts, receipt.awaited) }

func (b *batch) rejected() bool  { return b.all(receipt.rejected) }
func (b *batch) withdrawn() bool { return b.all(receipt.withdrawn) }

func (b *batch) all(test func(receipt) bool) bool {
	return !slices.ContainsFunc(b.parts, func(part receipt) bool { return !test(part) })
}

func (*batch) partition() flow.Partition { return nil }
func (*batch) original() any             { return nil }
