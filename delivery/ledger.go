package delivery

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
)

// A ledger issues the receipts of one run, and settles each of its messages once.
type ledger[M any] struct {
	run        *run
	settle     func(M, error)
	onFailure  func(context.Context, M, error) error // may be nil
	original   func(M) any
	log        flow.Log[M]         // may be nil
	partitions flow.Partitioned[M] // may be nil

	// issued holds every open entry in order, and settled ones until it next fills.
	// Only the source's stage uses it, until the run has ended.
	issued []*entry[M]

	// A log has a lag and a lock of its own.
	unsettled atomic.Int64
	settling  sync.Mutex
}

func (l *ledger[M]) issue(message M) *entry[M] {
	if len(l.issued) == cap(l.issued) {
		l.issued = slices.DeleteFunc(l.issued, func(e *entry[M]) bool { return !e.open() })
		l.issued = slices.Grow(l.issued, max(len(l.issued), 8))
	}
	e := &entry[M]{ledger: l, message: message}
	l.issued = append(l.issued, e)
	if l.log == nil {
		l.unsettled.Add(1)
	}
	return e
}

// close settles the message with its rejection, if it has one, and otherwise with outcome.
func (l *ledger[M]) close(e *entry[M], outcome error) {
	if rejection := e.rejection.Load(); rejection != nil {
		outcome = *rejection
	}
	if l.log == nil {
		l.unsettled.Add(-1)
		l.settling.Lock()
		defer l.settling.Unlock()
	}
	// The stage that happens to release the receipt must not take a panic for its own.
	fault.Guard(func() { l.settle(e.message, outcome) }, l.run.abort)
}

// closeRest settles what is open when the run has ended.
func (l *ledger[M]) closeRest(_ context.Context, outcome error) error {
	unfinished := ErrUnfinished
	if outcome != nil {
		unfinished = fmt.Errorf("%w: %w", ErrUnfinished, outcome)
	}
	for _, e := range l.issued {
		if e.extra.Swap(-1) >= 0 {
			l.close(e, unfinished)
		}
	}
	return nil
}

func (l *ledger[M]) lag() int { return int(l.unsettled.Load()) }
