package delivery

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-go/millrace/internal/flow"
)

const blockSize = 32

// A ledger issues the receipts of one run, and settles each of its messages once.
type ledger[M any] struct {
	settle     func(M, error)                        // its calls may overlap
	onFailure  func(context.Context, M, error) error // may be nil
	onRefusal  func(context.Context, M, error) error // may be nil
	original   func(M) any
	log        flow.Log[M]         // may be nil
	partitions flow.Partitioned[M] // may be nil

	// issued holds every open entry in order, and settled ones until it next fills. They are
	// allocated in blocks. Only the source's stage uses it, until the run has ended.
	issued [][]entry[M]
}

func (l *ledger[M]) issue(message M) *entry[M] {
	if len(l.issued) == 0 || len(l.issued[len(l.issued)-1]) == blockSize {
		l.addBlock()
	}
	block := &l.issued[len(l.issued)-1]
	*block = (*block)[:len(*block)+1]
	e := &(*block)[len(*block)-1]
	e.ledger, e.message = l, message
	return e
}

func (l *ledger[M]) addBlock() {
	if len(l.issued) == cap(l.issued) {
		l.issued = slices.DeleteFunc(l.issued, allSettled[M])
		l.issued = slices.Grow(l.issued, max(len(l.issued), 4))
	}
	l.issued = append(l.issued, make([]entry[M], 0, blockSize))
}

func allSettled[M any](block []entry[M]) bool {
	for i := range block {
		if block[i].open() {
			return false
		}
	}
	return true
}

// close settles the message with its rejection, if it has one, and otherwise with outcome.
func (l *ledger[M]) close(e *entry[M], outcome error) {
	if rejection := e.rejection.Load(); rejection != nil {
		outcome = *rejection
	}
	message := e.message
	e.message = *new(M) // or an open entry would keep the messages of its whole block in memory
	l.settle(message, outcome)
}

// closeRest settles what is open when the run has ended.
func (l *ledger[M]) closeRest(_ context.Context, outcome error) error {
	unfinished := unfinishedBy(outcome)
	for _, block := range l.issued {
		for i := range block {
			if e := &block[i]; e.extra.Swap(-1) >= 0 {
				l.close(e, unfinished)
			}
		}
	}
	return nil
}

func unfinishedBy(cause error) error {
	if cause == nil {
		return ErrUnfinished
	}
	return fmt.Errorf("%w: %w", ErrUnfinished, cause)
}
