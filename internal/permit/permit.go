// Package permit is the contract between a guard and what it guards, be that a
// stream or a plain call.
package permit

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
)

// ErrGranted is the cause of a Turn that has come.
var ErrGranted = errors.New("millrace: permit granted")

// A Ticket is one caller's passage through a guard.
type Ticket struct {
	// Turn is nil if the caller may go on at once. Otherwise it ends with
	// ErrGranted or a refusal. It is a context so that a stream can wait for it
	// with context.AfterFunc: on no goroutine, and resuming on a new one.
	Turn context.Context
	// Record, if set, takes the outcome as soon as it is known. The first call counts.
	Record func(outcome error)
	// Leave must be called once: when the work has really returned, or
	// when the caller stops waiting, whatever has become of its Turn.
	Leave func()
}

// Refusal returns why the Turn, which has ended, did not come, or nil.
func (t *Ticket) Refusal() error {
	if cause := context.Cause(t.Turn); !errors.Is(cause, ErrGranted) {
		return cause
	}
	return nil
}

// A Door is embedded by a guard, to lead Enter to it without exporting the way.
type Door struct{ enter func() (*Ticket, error) }

// NewDoor returns the Door of a guard. Enter must not block.
func NewDoor(enter func() (*Ticket, error)) Door { return Door{enter} }

func (d *Door) door() *Door { return d }

// A Guard is anything that embeds a Door.
type Guard interface{ door() *Door }

// Enter returns a ticket, or the guard's refusal.
func Enter(g Guard) (*Ticket, error) {
	enter := g.door().enter
	if enter == nil {
		return nil, fmt.Errorf("%w: a %T must come from its constructor", millrace.ErrInvalidArgument, g)
	}
	return enter()
}

// IsTimeout reports whether err says that the work was too slow, and not only unwanted.
func IsTimeout(err error) bool {
	return errors.Is(err, millrace.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

// Verdict returns what to Record for work that ran under ctx. Once ctx has
// ended, an error says nothing of its own: it is the timeout, or a cancellation.
func Verdict(ctx context.Context, outcome error) error {
	if outcome == nil || ctx.Err() == nil {
		return outcome
	}
	if cause := context.Cause(ctx); IsTimeout(cause) {
		return cause
	}
	return context.Canceled
}
