package delivery

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// From returns the flow of a source whose messages are acknowledged one by one.
//
// It calls settle exactly once for each message that src sends: with nil when it is
// finished, with its error if it failed and no handler took it, and otherwise with
// [ErrUnfinished]. The calls come in any order, and never overlap. It takes [OnFailure].
func From[T any](src millrace.Publisher[T], settle func(T, error), options ...Option) Flow[T] {
	s, err := configure[T](fault.Check("From").Given("settle", settle != nil), options)
	if err == nil && s.window != nil {
		err = fault.Check("From").That(false, "an option", "Window", "OnFailure").Err
	}
	if err != nil {
		return Error[T](err)
	}
	broker, isBroker := src.(flow.Source[T])
	if isBroker {
		src = broker.Publisher
	}
	return newFlow(func(r *run) flux.Flux[item[T]] {
		l := &ledger[T]{settle: settle, onFailure: s.onFailure, onRefusal: broker.OnRefusal, log: broker.Log, original: func(message T) any { return message }}
		// A nil stop is left for Flux.DrainOn to refuse.
		if drainer, ok := broker.Log.(flow.Drainer); ok && !slices.Contains(r.stops, nil) {
			drainer.DrainOn(append(r.stops, r.failed))
			r.stops, r.windsDown = nil, true
		}
		if isBroker {
			return l.serve(r, drained(r, src).Map(func(message T) item[T] { return item[T]{message, l.issue(message)} }))
		}
		user := &settler[T]{run: r, callback: settle}
		l.settle = user.settle
		r.lag.Store(new(user.lag))
		return l.serve(r, drained(r, src).Map(func(message T) item[T] {
			user.unsettled.Add(1)
			return item[T]{message, l.issue(message)}
		}))
	})
}

// A settler calls a user's settle function, and keeps the lag of a source that has no log.
type settler[T any] struct {
	run       *run
	callback  func(T, error)
	unsettled atomic.Int64
	serial    sync.Mutex
}

func (s *settler[T]) settle(message T, outcome error) {
	s.unsettled.Add(-1)
	s.serial.Lock()
	defer s.serial.Unlock()
	// The stage that happens to release the receipt must not take a panic for its own.
	fault.Guard(func() { s.callback(message, outcome) }, s.run.abort)
}

func (s *settler[T]) lag() int { return int(s.unsettled.Load()) }

func drained[T any](r *run, src millrace.Publisher[T]) flux.Flux[T] {
	messages := flux.From(src)
	for _, stop := range r.stops {
		messages = messages.DrainOn(stop)
	}
	return messages
}

// serve makes l the ledger of the run, whose source is items.
func (l *ledger[M]) serve[T any](r *run, items flux.Flux[item[T]]) flux.Flux[item[T]] {
	r.hasHandler = l.onFailure != nil
	r.onEnd(l.closeRest)
	if l.log == nil {
		return items
	}
	r.lag.Store(new(l.log.Lag))
	r.join = l.log.Join
	l.partitions, r.partitioned = l.log.(flow.Partitioned[M])
	if r.partitioned {
		r.calls = &calls{running: map[*call]struct{}{}}
	}
	if r.windsDown {
		return items
	}
	// No commit can pass a message that has failed, so the source would wait for ever.
	return items.DrainOn(r.failed)
}

// Using acquires a resource for each run, such as a connection, and runs the flow that
// use makes of it. It calls release when every message has been settled and the callbacks of
// that flow have returned, with a ctx that is not cancelled. An error from release is joined to the flow's.
//
// A flux.Using in the source would release too soon: when the last message has been read.
func Using[D, T any](acquire func(context.Context) (D, error), use func(D) Flow[T], release func(context.Context, D) error) Flow[T] {
	if err := fault.Check("Using").Given("acquire", acquire != nil).Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	return newFlow(func(r *run) flux.Flux[item[T]] {
		if r.explaining {
			return flux.Defer(func(context.Context) flux.Flux[item[T]] { return flux.Empty[item[T]]() })
		}
		// The stages below depend on the source, so this cannot wait for the subscription.
		var items flux.Flux[item[T]]
		fault.Try(func() error {
			if r.ctx.Err() != nil {
				return context.Cause(r.ctx)
			}
			resource, err := acquire(r.ctx)
			if err != nil {
				return err
			}
			r.onEnd(func(ctx context.Context, _ error) error { return release(ctx, resource) })
			if items = use(resource).assemble(r); r.slots > 0 {
				items = outlastingCallbacks(items)
			}
			return nil
		}, func(err error) {
			if err != nil {
				items = flux.Error[item[T]](err)
			}
		})
		return items
	})
}

// outlastingCallbacks returns items with an end that waits for the callbacks which a Timeout has given up on.
func outlastingCallbacks[T any](items flux.Flux[T]) flux.Flux[T] {
	plan := stream.PlanOf(items)
	leased := stages.Using(nil, func() *stream.Plan[T] { return plan }, new(single.Resources[struct{}]))
	return flux.From(leased.WithFacts(plan.Facts().Below(0)))
}
