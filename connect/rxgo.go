package connect

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// RxItem is the shape of rxgo.Item in RxGo v2, which this module does not import.
type RxItem interface{ ~rxItem }

type rxItem = struct {
	V any
	E error
}

// RxObservable is the shape of an Observable, a Single or an OptionalSingle in RxGo v2.
type RxObservable[I RxItem, Option any] interface {
	comparable
	Observe(...Option) <-chan I
}

// FromRxGo sends the values of the RxGo v2 Observable that create makes for each
// subscription. The first error item fails the stream, and so does a value that is not a T.
//
//	connect.FromRxGo[int](func(ctx context.Context) rxgo.Observable {
//		return rxgo.Defer(producers, rxgo.WithContext(ctx))
//	})
//
// The ctx ends when the stream does. RxGo has no other way for an observer to leave,
// so what the Observable sends after that is received and dropped, until it closes.
//
// Many Observables crash or complete at once when they are observed again. If create
// returns the same one twice in a row, the stream fails with [ErrConsumed].
func FromRxGo[T any, I RxItem, Option any, O RxObservable[I, Option]](create func(ctx context.Context) O) flux.Flux[T] {
	var mu sync.Mutex
	var last O
	var lastClaim *claim
	observe := func(ctx *rxContext) (rxObserver[I], error) {
		observable := create(ctx)
		if err := fault.Check("FromRxGo").NotNil("the Observable", observable).Err; err != nil {
			return rxObserver[I]{}, err
		}
		mu.Lock()
		if lastClaim == nil || observable != last {
			last, lastClaim = observable, new(claim)
		}
		first := lastClaim
		mu.Unlock()
		if err := first.take(); err != nil {
			return rxObserver[I]{}, err
		}
		return rxObserver[I]{first, ctx.needsNoDrain(observable), observable.Observe()}, nil
	}
	return pull(fault.Check("FromRxGo").Given("create", create != nil), func(context.Context) cursor[T] {
		return &rxCursor[T, I]{observe: observe}
	})
}

type rxObserver[I RxItem] struct {
	claim        *claim
	needsNoDrain <-chan struct{}
	items        <-chan I
}

type rxCursor[T any, I RxItem] struct {
	rxObserver[I]
	observe func(*rxContext) (rxObserver[I], error)
	cancel  context.CancelFunc
	closed  bool // items is
}

func (c *rxCursor[T, I]) next(ctx context.Context, mayWait bool, to *T) (ok bool, err error) {
	if c.cancel == nil {
		var observed *rxContext
		observed, c.cancel = newRxContext(ctx)
		if c.rxObserver, err = c.observe(observed); err != nil {
			return false, err
		}
	}
	for ctx.Err() == nil {
		var item I
		select {
		case item, ok = <-c.items:
		default:
			if !mayWait {
				return false, errWouldWait
			}
			select {
			case item, ok = <-c.items:
			case <-ctx.Done():
				continue
			}
		}
		if !ok {
			c.closed = true
			break // RxGo also closes the channel when ctx ends
		}
		if value, err := rxValue[T](rxItem(item)); err == nil {
			*to = value
			return true, nil
		} else if !isSkip(err) {
			c.claim.failed(err)
			return false, err
		}
	}
	return false, context.Cause(ctx)
}

// close drains the channel, or the producer and its other observers would wait for it.
func (c *rxCursor[T, I]) close() {
	if c.cancel != nil {
		c.cancel()
	}
	if c.items != nil && !c.closed {
		go func() {
			for open := true; open; {
				select {
				case _, open = <-c.items:
				case <-c.needsNoDrain:
					return
				}
			}
		}()
	}
}

func rxValue[T any](item rxItem) (T, error) {
	value, ok := item.V.(T)
	nilInterface := item.V == nil && any(value) == nil
	if item.E == nil && !ok && !nilInterface {
		return value, fmt.Errorf("connect: FromRxGo: an item holds %T, want %v", item.V, reflect.TypeFor[T]())
	}
	return value, item.E
}

// ToRxGo runs src on a goroutine of its own, for one RxGo v2 observer:
//
//	rxgo.FromChannel(connect.ToRxGo[rxgo.Item](ctx, src))
//
// A failure is the last item. The channel holds one item. RxGo does not tell a
// channel that its observer has left, so cancel ctx then: the cause replaces the
// item that is waiting, and the channel is closed.
func ToRxGo[I RxItem, T any](ctx context.Context, src millrace.Publisher[T]) <-chan I {
	items := make(chan I, 1)
	go fault.Try(func() error {
		return consume(ctx, src, func(element T) error { return send(ctx, items, I(rxItem{V: element})) })
	}, func(err error) {
		defer close(items)
		if last := I(rxItem{E: err}); err != nil && send(ctx, items, last) != nil {
			select {
			case <-items:
			default:
			}
			items <- last
		}
	})
	return items
}
