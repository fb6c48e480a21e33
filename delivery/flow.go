package delivery

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// ErrUnfinished is what a message is settled with if the flow ended before it was
// finished. The flow's error, if there is one, is wrapped with it.
var ErrUnfinished = errors.New("delivery: the message was not finished")

// A Flow is a recipe for processing messages, whose values have the type T by now.
// Each call of [Flow.ForEach] runs it afresh. Its zero value fails with
// millrace.ErrInvalidArgument.
type Flow[T any] struct {
	// stages assembles the chain for one run. It subscribes to nothing.
	stages func(*run) flux.Flux[item[T]]
	runs   *runSet
}

// lazy is the constraint of a type parameter that only postpones compilation, as in package flux.
type lazy interface{ struct{} }

// An item is a value with the receipt of the messages that it was made of.
type item[T any] struct {
	value   T
	receipt receipt
}

// Contents implements flow.Element.
func (it item[T]) Contents() (value, message any) { return it.value, it.receipt.original() }

// Error returns a flow that fails at once with err.
func Error[T any](err error) Flow[T] {
	return newFlow(func(*run) flux.Flux[item[T]] { return flux.Error[item[T]](err) })
}

func newFlow[T any](stages func(*run) flux.Flux[item[T]]) Flow[T] {
	return Flow[T]{stages, new(runSet)}
}

func (f Flow[T]) assemble[_ lazy](r *run) flux.Flux[item[T]] {
	if f.stages == nil {
		return flux.Error[item[T]](fault.Check("Flow").That(false, "the flow", "the zero Flow", "one from a source").Err)
	}
	return f.stages(r)
}

// then adds a stage.
func (f Flow[T]) then[R any](stage func(*run, flux.Flux[item[T]]) flux.Flux[item[R]]) Flow[R] {
	return Flow[R]{func(r *run) flux.Flux[item[R]] { return stage(r, f.assemble(r)) }, f.runs}
}

// thenConcurrent adds a stage that works on up to concurrency items at a time.
func (f Flow[T]) thenConcurrent[R any](concurrency int, stage func(*run, flux.Flux[item[T]]) flux.Flux[item[R]]) Flow[R] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[R]] {
		out := stage(r, in)
		r.slots = addSlots(r.slots, concurrency)
		return out
	})
}

// ForEach runs the flow, and calls fn with each value. An error from fn is a failure
// like that of any callback: see [OnFailure]. To stop a flow, use [Flow.DrainOn] or ctx.
//
// It waits for the callbacks as [flux.Flux.ForEach] does. It returns when every message is
// settled, and the source has made its last commit.
func (f Flow[T]) ForEach[_ lazy](ctx context.Context, fn func(T) error) (err error) {
	if err := fault.Check("ForEach").Given("ctx", ctx != nil).Given("fn", fn != nil).Err; err != nil {
		return err
	}
	r := newRun(ctx)
	defer f.runs.add(r)()
	defer func() { err = r.end(err) }()
	items := f.assemble(r)
	if r.join != nil {
		r.join(flow.Stages{Flush: r.flush, Withdraw: r.calls.cancelWithdrawn, Batches: r.batches})
	}
	return items.ForEach(r.ctx, func(it item[T]) error {
		if it = pruned(it); dropWithdrawn(it.receipt) {
			return nil
		}
		if err := r.try(func() error { return fn(it.value) }); err != nil {
			if count := r.countConsumerFailure.Load(); count != nil && isFault(r.ctx, it.receipt, err) {
				(*count)()
			}
			return r.conclude(r.ctx, it.receipt, err)
		}
		it.receipt.release()
		return nil
	})
}

// DrainOn shuts the flow down gracefully. When stop ends, the source reads no more, and
// what is in flight is finished. It acts on the source wherever it stands in the chain.
//
// Run the flow with a context that outlives stop; streamctx.WithGrace makes one that
// cancels whatever is left at a deadline.
func (f Flow[T]) DrainOn[_ lazy](stop context.Context) Flow[T] {
	return Flow[T]{func(r *run) flux.Flux[item[T]] {
		r.stops = append(r.stops, stop)
		return f.assemble(r)
	}, f.runs}
}

// Name is [flux.Flux.Name]: it names the flow for errors, the live page and OpenTelemetry.
func (f Flow[T]) Name[_ lazy](name string) Flow[T] {
	return f.then(func(r *run, in flux.Flux[item[T]]) flux.Flux[item[T]] {
		return flux.From(stream.Marked(stream.PlanOf(in), &meta.Mark{Flow: r})).Name(name)
	})
}

// Explain is [flux.Flux.Explain]: it describes the stages without running any.
func (f Flow[T]) Explain[_ lazy]() flux.Explanation {
	r := newRun(context.Background())
	defer r.cancel(nil)
	r.explaining = true
	return f.assemble(r).Explain()
}

// Lag counts the messages that the running flows of this source have read and not yet
// settled or, if the source commits positions, not yet committed. Any goroutine may call it.
func (f Flow[T]) Lag() int { return f.runs.lag() }
