package scope

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/pool"
)

// run is what all the scopes of one subscription share.
type run struct {
	bubble   atomic.Uint32 // the synctest bubble plus one, once it is known
	timeouts atomic.Uint32
	ended    atomic.Bool
	tasks    atomic.Uint32 // 0 unless it is a blocking call, which counts its first tasks from 1
	root     *Scope
	more     atomic.Pointer[extras]
}

// extras is the part of a run that most subscriptions never need.
type extras struct {
	timers timers
	pool   atomic.Pointer[pool.Target]

	failedRelease atomic.Pointer[error] // the first that came after its stream had ended

	endHooks EndHooks
}

func (r *run) extras() *extras {
	if r.more.Load() == nil {
		r.more.CompareAndSwap(nil, new(extras))
	}
	return r.more.Load()
}

// A Root is the bottom of a subscription, whatever consumes it.
type Root struct {
	Scope Scope
	count RefCount
	waits waits
	run   run
}

// Init prepares r. Owner is told once Release has been called and every callback has returned.
func (r *Root) Init(ctx context.Context, kind Kind, owner interface{ Idle() }) {
	s := &r.Scope
	r.count.Owner, r.waits = owner, waits{call: &r.count, run: &r.run}
	s.hooks, s.waits, r.run.root = defaultHooks, &r.waits, s
	s.SetContext(ctx)
	if kind != Plain {
		s.state.Store(&untouched[kind])
	}
}

// Context returns the subscriber's context.
func (r *Root) Context() context.Context { return r.Scope.ctx }

// Release ends the consumer's own hold.
func (r *Root) Release() { r.count.release() }

// InheritDiscardHook gives a new Root the discard hook of from.
func (r *Root) InheritDiscardHook(from *Scope) {
	if from.Discards() {
		changed := *r.Scope.hooks
		changed.discard, changed.losses = from.hooks.discard, from.hooks.losses
		r.Scope.hooks = &changed
	}
}

// SameSubscription reports whether s and other have one Root.
func (s *Scope) SameSubscription(other *Scope) bool { return s.waits.run == other.waits.run }

// RunEndHooks makes the calls of AtEnd. A Goexit may pass through it.
func (r *Root) RunEndHooks(outcome error) {
	r.run.ended.Store(true)
	x := r.run.more.Load()
	if x == nil {
		return
	}
	x.timers.close()
	x.dismissSpare()
	x.endHooks.Run(outcome)
}

type handoff struct{ *Scope }

type handoffKey struct{}

func (h handoff) Value(key any) any {
	if key == (handoffKey{}) {
		return h.Scope
	}
	return h.Scope.Value(key)
}

// Handoff returns the context to give to a Publisher from outside the module. If that
// wraps one of ours, the subscription above it joins that of s.
func (s *Scope) Handoff() context.Context { return handoff{s} }

// TakeHandoff joins a new Root to the subscription that made its context, if one did.
func (r *Root) TakeHandoff() {
	if below, ok := r.Context().Value(handoffKey{}).(*Scope); ok && below.waits.call.tryHold() {
		r.count.Owner = IdleFunc(below.waits.call.release)
		r.InheritDiscardHook(below)
	}
}
