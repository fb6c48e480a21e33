package connect

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/schedulers"
)

// A cursor is the state of one subscription to a source that may be silent for any length of time.
type cursor[T any] interface {
	// next fills in an element that is zero, or returns false at the end. Unless it may wait,
	// it returns errWouldWait in place of any I/O. Its first call may wait, and opens the source.
	next(ctx context.Context, mayWait bool, to *T) (ok bool, err error)
	// close is called once, after the last call of next if there was any. A cursor
	// that reaches its end reports a failure to close from next.
	close()
}

var errWouldWait = errors.New("connect: nothing is buffered")

// pull reads a new cursor for each subscription. What needs no waiting is sent in
// place, which saves a hop for each request.
func pull[T any](check fault.Args, create func(context.Context) cursor[T]) flux.Flux[T] {
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return asSource(check, meta.Patient, stages.ConcatMap("ConcatMap", waitAside(create, waitForFirst[T]), buffered[T]))
}

// pullUnbuffered is pull for a cursor that waits for every element.
func pullUnbuffered[T any](check fault.Args, create func(context.Context) cursor[T]) flux.Flux[T] {
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return asSource(check, meta.Patient, waitAside(create, func(ctx context.Context, state **puller[T]) (element T, ok bool, err error) {
		p := *state
		ok, err = p.cursor.next(ctx, true, &p.element)
		element, p.element = p.element, element
		return element, ok, failureOf(ctx, err)
	}))
}

// waitAside calls wait on a goroutine of its own. In place it would hold up its
// siblings in a Merge, and in a pool it would hold a slot.
func waitAside[T, R any](create func(context.Context) cursor[T], wait func(context.Context, **puller[T]) (R, bool, error)) *stream.Plan[R] {
	return loop.OnScheduler(stream.PlanOf(flux.Using(
		func(ctx context.Context) (*puller[T], error) { return &puller[T]{cursor: create(ctx)}, nil },
		func(p *puller[T]) flux.Flux[R] { return flux.Generate(p, wait).SubscribeOn(schedulers.Goroutines()) },
		func(_ context.Context, p *puller[T]) error {
			p.close()
			return nil
		})))
}

// A puller waits for one element, and then sends it and those that are buffered
// behind it. Only waitForFirst ends the stream, so that the cursor is closed first.
type puller[T any] struct {
	mu      sync.Mutex // a cancellation closes it while elements are being taken
	cursor  cursor[T]  // nil once it is closed
	element T          // zero, unless it is ready
	ready   bool
	err     error
}

func waitForFirst[T any](ctx context.Context, state **puller[T]) (*puller[T], bool, error) {
	p := *state
	if p.err == nil {
		p.ready, p.err = p.cursor.next(ctx, true, &p.element)
	}
	return p, p.ready, failureOf(ctx, p.err)
}

// buffered sends the element that p has waited for, and those that need no waiting.
func buffered[T any](p *puller[T]) *stream.Plan[T] {
	return stages.Generate(meta.Stage{Name: "Generate"}, func() func(context.Context) (T, bool, error) {
		return func(ctx context.Context) (element T, ok bool, _ error) {
			if ok = p.take(ctx); ok {
				element, p.element = p.element, *new(T)
			}
			return element, ok, nil
		}
	})
}

// take reports whether p.element is the next element.
func (p *puller[T]) take(ctx context.Context) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ready || p.cursor == nil {
		ready := p.ready
		p.ready = false
		return ready
	}
	ok, err := p.cursor.next(ctx, false, &p.element)
	if err != nil && !errors.Is(err, errWouldWait) {
		p.err = err
	}
	return ok
}

func (p *puller[T]) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cursor.close()
	p.cursor = nil
}

func failureOf(ctx context.Context, err error) error {
	if isSkip(err) { // cursors skip elements themselves, so this is from opening or reading
		err = fmt.Errorf("connect: there is no element to skip: %v", err) //nolint:errorlint // Generate would call again
	}
	return blame(ctx, err)
}
