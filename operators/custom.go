package operators

import (
	"context"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/stream"
)

// Handlers are the logic of one subscription of an operator made by [Operate].
// Their calls never overlap, so the state that they share needs no lock. Only
// OnNext is required. An error or a panic fails the stream, except that OnNext may
// return millrace.ErrSkip to discard its element.
type Handlers[T any] struct {
	// OnNext is called with each element, which is discarded if it fails.
	OnNext func(element T) error
	// OnTimer is called when the time given to [Emitter.StartTimer] has passed.
	OnTimer func() error
	// OnComplete is called when the upstream has completed, to emit what is left.
	OnComplete func() error
	// OnClose is called last, however the stream ended, to discard what is held.
	// The outcome is nil, the error, or one that matches context.Canceled.
	OnClose func(outcome error)
}

// An Emitter is the output of one subscription of an operator made by [Operate].
// Only that subscription's [Handlers] may use it.
type Emitter[R any] struct {
	m          *loop.Machine[R]
	pending    queue.FIFO[R]
	timer      *loop.Timer
	completing bool
}

// Context returns the subscription's context, which ends with the stream.
func (e *Emitter[R]) Context() context.Context { return e.m.Scope() }

// Emit sends elements, after the handler has returned, as they are requested.
// Those that are not delivered are discarded.
func (e *Emitter[R]) Emit(elements ...R) {
	for _, element := range elements {
		e.pending.Push(element)
	}
}

// Discard hands an element that the operator will not deliver to DoOnDiscard.
func (e *Emitter[R]) Discard[D any](element D) {
	if e.m.Live() {
		e.m.Scope().Drop(element)
	} else {
		e.m.Scope().Discard(element)
	}
}

// Complete cancels the upstream, and completes once what was emitted has gone.
func (e *Emitter[R]) Complete() { e.completing = true }

// StartTimer has OnTimer called after d, in place of any earlier time.
func (e *Emitter[R]) StartTimer(d time.Duration) { e.timer.Start(d) }

// StopTimer undoes StartTimer.
func (e *Emitter[R]) StopTimer() { e.timer.Stop() }

// Operate applies an operator of your own, whose Handlers setup makes for each subscription.
func Operate[T, R any](src millrace.Publisher[T], name string, setup func(out *Emitter[R]) Handlers[T]) millrace.Publisher[R] {
	if setup == nil {
		return missing[R](name, "setup")
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: name, Upstream: plan, Buffer: 1}, func(m *loop.Machine[R]) func() {
		c := &customStage[T, R]{m: m, timer: m.NewTimer(), in: m.Open(plan, 0), inline: plan.Is(meta.Inline) && m.Scheduler() == nil}
		m.OnStart = func() {
			if c.on = setup(&c.Emitter); c.on.OnNext == nil {
				m.Close(fault.Missing(name, "OnNext"))
			}
		}
		m.OnClose = c.close
		return c.step
	})
}

type customStage[T, R any] struct {
	Emitter[R]
	in     *loop.Inlet[T]
	on     Handlers[T]
	inline bool // the upstream signals only within a request
}

func (c *customStage[T, R]) step() {
	for c.m.Live() {
		if c.completing {
			c.in.Cancel()
		}
		for c.pending.Len() > 0 && c.m.Wanted() {
			c.m.Emit(c.pending.Pop())
		}
		if c.pending.Len() > 0 || !c.m.Live() {
			return
		}
		if idle, err := c.advance(); err != nil {
			c.m.Close(err)
		} else if idle {
			return
		}
	}
}

// advance calls the handler that is due, or reports that there is nothing to do but wait.
func (c *customStage[T, R]) advance() (idle bool, err error) {
	switch {
	case c.completing:
		c.m.Close(nil)
	case c.timer.Due():
		if c.timer.Stop(); c.on.OnTimer != nil {
			err = c.on.OnTimer()
		}
	case c.in.Ready():
		if err = c.on.OnNext(c.in.Peek()); err == nil {
			c.in.Skip()
			break
		}
		var reason millrace.DiscardReason
		reason, err = c.m.Scope().Judge(err)
		c.m.Scope().DiscardAs(c.in.Take(), reason)
	case c.in.Done():
		if c.completing = true; c.on.OnComplete != nil {
			err = c.on.OnComplete()
		}
	default:
		c.in.Follow(min(c.m.Room(), c.readAhead()))
		idle = !c.in.Ready() && !c.in.Done()
	}
	return idle, err
}

// readAhead is more than 1 only where that cannot make an element wait: each is then dealt with as it is sent.
func (c *customStage[T, R]) readAhead() int64 {
	if c.inline && c.on.OnTimer == nil && c.m.Room() == millrace.Unbounded {
		return passOnLimit
	}
	return 1
}

func (c *customStage[T, R]) close(outcome error) {
	defer func() { c.m.Scope().DiscardAll(popAll(&c.pending)) }()
	if c.on.OnClose != nil {
		c.on.OnClose(outcome)
	}
}
