// Package permit holds the rules by which a call passes through a guard, be that
// call a stream or plain code.
package permit

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/pool"
)

// Package resilience exports and documents these errors.
var (
	ErrGranted   = errors.New("millrace: permit granted")
	ErrSaturated = errors.New("millrace: saturated")
	ErrOpen      = errors.New("millrace: circuit open")
)

// Permit is the same type as resilience.Permit, which documents it.
type Permit = struct {
	Turn         context.Context
	FirstElement func()
	Record       func(outcome error)
	Release      func()
}

// A Guard is the part of resilience.Guard that a Call needs.
type Guard interface {
	Enter(ctx context.Context) (*Permit, error)
	String() string
}

// A Call is one passage through a guard: Enter; if there is a Turn, a wait for it
// and Resume; the work and Record; and Leave. The methods run the guard's code,
// which may be a user's and panic.
type Call struct {
	permit   *Permit
	outer    *Watch // of the nearest guard around this one that records outcomes
	watch    *Watch
	started  atomic.Bool
	recorded atomic.Bool
	halfDone atomic.Bool // one of Record and Leave has finished
}

var noPermit Permit

// Enter asks g for a permit, and does not block. Leave must follow, unless it fails.
func (c *Call) Enter(ctx context.Context, g Guard) error {
	permit, err := g.Enter(ctx)
	if err != nil {
		return err
	}
	if permit == nil {
		permit = &noPermit
	}
	c.permit, c.outer = permit, WatchOf(ctx)
	if permit.Turn == nil {
		c.start(ctx)
	} else {
		c.outer.Enqueue()
	}
	return nil
}

func (c *Call) start(ctx context.Context) {
	c.outer.Admit(ctx)
	c.started.Store(true)
}

// Entered reports whether Enter has succeeded.
func (c *Call) Entered() bool { return c.permit != nil }

// Turn returns nil if the work may start at once, or else a context that ends with the wait.
func (c *Call) Turn() context.Context { return c.permit.Turn }

// Resume ends the wait, once the Turn or ctx has ended. It returns why the work may not start, or nil.
func (c *Call) Resume(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if cause := context.Cause(c.permit.Turn); !errors.Is(cause, ErrGranted) {
		return cause
	}
	c.start(ctx)
	return nil
}

// Records reports whether the guard wants the outcome. The work must then run under a Watch.
func (c *Call) Records() bool { return c.permit.Record != nil }

// Watch sets w up as a child of ctx, and returns it for the work to run under. It may
// come before Enter.
func (c *Call) Watch(ctx context.Context, w *Watch) context.Context {
	c.watch = w
	return w.Over(ctx)
}

// FirstElement tells the guard that a stream has begun to deliver.
func (c *Call) FirstElement() {
	if c.permit.FirstElement != nil {
		c.permit.FirstElement()
	}
}

// Record takes the outcome of work that ran under ctx, and passes it to the guard if
// it says anything about the dependency. Only the first call counts.
func (c *Call) Record(ctx context.Context, outcome error) {
	if !c.started.Load() || !c.Records() || c.recorded.Swap(true) {
		return
	}
	defer c.finishHalf()
	if outcome = verdict(ctx, outcome); outcome == nil || c.blames(outcome) {
		c.permit.Record(outcome)
	}
}

// blames reports whether err is the dependency's doing, and not our own.
func (c *Call) blames(err error) bool {
	if IsTimeout(err) && c.watch.excusesTimeout() {
		return false
	}
	return !errors.Is(err, context.Canceled) && !IsRefusal(err)
}

// IsRefusal reports whether a guard or a scheduler turned the work away.
func IsRefusal(err error) bool {
	return errors.Is(err, pool.ErrRejected) || errors.Is(err, ErrSaturated) || errors.Is(err, ErrOpen)
}

// Leave gives the permit back. Call it once: when the work has really returned, or
// when the caller stops waiting, whatever has become of its Turn. If the guard is still
// to hear the outcome of work that started, the permit goes back after Record.
func (c *Call) Leave() {
	if c.started.Load() && c.Records() {
		c.finishHalf()
	} else {
		c.release()
	}
}

func (c *Call) finishHalf() {
	if c.halfDone.Swap(true) {
		c.release()
	}
}

func (c *Call) release() {
	if c.permit != nil && c.permit.Release != nil {
		c.permit.Release()
	}
}

// IsTimeout reports whether err says that the work was too slow, and not only unwanted.
func IsTimeout(err error) bool {
	return errors.Is(err, millrace.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

// verdict returns what to make of the outcome of work that ran under ctx. Once ctx
// has ended, an error says nothing of its own: it is the timeout, or a cancellation.
func verdict(ctx context.Context, outcome error) error {
	if outcome == nil || errors.Is(outcome, millrace.ErrSkip) { // which is an answer too
		return nil
	}
	if ctx.Err() == nil {
		return outcome
	}
	if cause := context.Cause(ctx); IsTimeout(cause) {
		return cause
	}
	return context.Canceled
}
