package connect

import (
	"context"
	"fmt"
	"reflect"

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

// FromRxGo sends the values of an RxGo v2 Observable:
//
//	connect.FromRxGo[int](observable.Observe, rxgo.WithContext)
//
// Each subscription observes it anew, with a context that ends when the stream
// does, and receives only what was requested. The first error item fails the
// stream, and so does a value that is not a T.
func FromRxGo[T any, I RxItem, O any](observe func(...O) <-chan I, withContext func(context.Context) O) flux.Flux[T] {
	check := fault.Check("FromRxGo").Given("observe", observe != nil).Given("withContext", withContext != nil)
	return listener(check, func(ctx context.Context, emit func(T) bool) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		items := observe(withContext(ctx))
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case item, open := <-items:
				if !open {
					return context.Cause(ctx) // RxGo also closes the channel when ctx ends
				}
				if value, err := rxValue[T](rxItem(item)); err != nil || !emit(value) {
					return err
				}
			}
		}
	})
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
