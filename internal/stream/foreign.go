package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// foreign returns the Plan of a Publisher from outside the module.
func foreign[T any](publisher millrace.Publisher[T]) *Plan[T] {
	return Wire(foreignStage(publisher), func(sc *scope.Scope, down Receiver[T]) Subscription {
		a := &adapter[T]{next: down.Next}
		return a.open(sc, down.Ender, func(ctx context.Context) { publisher.Subscribe(ctx, a) })
	})
}

//go:noinline
func foreignStage(publisher any) meta.Stage {
	return meta.Stage{Name: fmt.Sprintf("%T", publisher), Traits: meta.Blocking}
}

// An adapter holds a foreign Publisher to the package's protocol, and survives
// one that breaks the rules.
type adapter[T any] struct {
	untypedAdapter
	next func(T) bool
}

type untypedAdapter struct{ bridge *bridge }

//go:noinline
func (a *untypedAdapter) open(sc *scope.Scope, down scope.Ender, subscribe func(context.Context)) *bridge {
	b := &bridge{down: down}
	b.scope.Extend(sc, scope.Stoppable)
	a.bridge, b.subscribe = b, func() { subscribe(b.scope.Handoff()) }
	return b
}

type bridge struct {
	scope     scope.Scope
	down      scope.Ender
	subscribe func()

	mu       sync.Mutex
	up       Subscription
	room     int64 // passed on and not met
	owed     int64 // not passed on yet
	outcome  error
	started  bool
	pumping  bool // a Request is being made: rule 2.7 wants one at a time
	emitting bool
	ending   bool
}

var (
	errNilError   = errors.New("millrace: a publisher called OnError with nil")
	errOverlapped = errors.New("millrace: a publisher's signals overlapped, against rule 1.3")
)

func (b *bridge) Request(n int64) {
	b.mu.Lock()
	b.owed = Plus(b.owed, n)
	if b.started || b.ending {
		b.pumpAndUnlock()
		return
	}
	b.started = true
	b.mu.Unlock()
	fault.Guard(b.subscribe, b.abort)
}

func (b *bridge) pumpAndUnlock() {
	// A publisher may answer in place, so asking during an element could overlap its signals.
	for b.up != nil && b.owed > 0 && !b.pumping && !b.emitting && !b.ending {
		up, n := b.up, b.owed
		b.room, b.owed, b.pumping = Plus(b.room, n), 0, true
		b.mu.Unlock()
		fault.Guard(func() { up.Request(n) }, b.abort)
		b.mu.Lock()
		b.pumping = false
	}
	b.mu.Unlock()
}

func (b *bridge) Cancel() { b.abort(scope.ErrCancelled) }

func (b *bridge) abort(outcome error) { b.end(outcome, true) }

// end passes the first outcome on, at once or after the element in flight.
func (b *bridge) end(outcome error, cancel bool) {
	b.mu.Lock()
	late, up, emitting := b.ending, b.up, b.emitting
	if !late {
		b.ending, b.outcome, b.up = true, outcome, nil
	}
	b.mu.Unlock()
	if late {
		b.scope.Report(outcome)
		return
	}
	if !emitting {
		defer b.finish()
	}
	if cancel {
		b.scope.Stop(outcome)
		if up != nil {
			fault.Guard(up.Cancel, b.scope.Report)
		}
	}
}

func (b *bridge) finish() {
	defer b.scope.Stop(nil)
	b.down.End(b.outcome)
}

func (b *bridge) connect(up millrace.Subscription) {
	fault.Check("OnSubscribe").Given("subscription", up != nil).Must()
	b.mu.Lock()
	if b.up != nil || b.ending {
		b.mu.Unlock()
		up.Cancel()
		return
	}
	b.up = up
	b.pumpAndUnlock()
}

// admit reports whether an element may go downstream.
func (b *bridge) admit() bool {
	b.mu.Lock()
	var broken error
	switch {
	case b.ending:
		broken = scope.ErrCancelled
	case b.emitting:
		broken = errOverlapped
	case b.room == 0:
		broken = fmt.Errorf("%w: a publisher sent more than was requested, against rule 1.1", millrace.ErrOverflow)
	default:
		b.emitting = true
		b.room = Remaining(b.room, 1)
	}
	b.mu.Unlock()
	if broken != nil {
		b.abort(broken)
	}
	return broken == nil
}

// emitted ends an element's passage, and asks for another if it was dropped.
func (b *bridge) emitted(taken bool) {
	b.mu.Lock()
	if b.emitting = false; b.ending {
		b.mu.Unlock()
		b.finish()
		return
	}
	if !taken && b.room != millrace.Unbounded {
		b.owed = Plus(b.owed, 1)
	}
	b.pumpAndUnlock()
}

//go:noinline
func (a *untypedAdapter) OnSubscribe(up millrace.Subscription) { a.bridge.connect(up) }

//go:noinline
func (a *untypedAdapter) OnError(err error) { a.bridge.end(cmp.Or(err, errNilError), false) }

//go:noinline
func (a *untypedAdapter) OnComplete() { a.bridge.end(nil, false) }

//go:noinline
func (a *adapter[T]) OnNext(v T) {
	if a.bridge.admit() {
		a.bridge.emit(func() bool { return a.next(v) })
	} else {
		a.bridge.scope.Discard(v)
	}
}

func (b *bridge) emit(next func() bool) {
	taken := true
	defer func() { b.emitted(taken) }()
	fault.Guard(func() { taken = next() }, b.abort)
}
