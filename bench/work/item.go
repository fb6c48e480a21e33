package work

import (
	"context"
	"time"
)

// An Item is an element as real programs have them: a struct with a pointer in it.
type Item struct {
	ID    int    `json:"id"`
	Value int    `json:"value"`
	Name  string `json:"name"`
}

// NewItem returns item number i.
func NewItem(i int) Item { return Item{ID: i, Value: i + 1, Name: "Northwind Traders"} }

// Change gives v another value, so that a step that is left out shows in the checksum.
func Change(v Item) Item {
	v.Value = (3*v.Value + 1) % 1_000_003
	return v
}

// Combine makes one item of two.
func Combine(a, b Item) Item {
	a.Value += b.Value
	return a
}

// Keep accepts 15 items of 16.
func Keep(v Item) bool { return v.ID%16 != 5 }

// Observe stands for a callback that counts or logs.
//
//go:noinline
func Observe[T any](T) {}

// A CallFunc is a call to another service.
type CallFunc = func(context.Context, Item) (Item, error)

// Call is a [CallFunc] that takes no time.
func Call(ctx context.Context, v Item) (Item, error) { return Change(v), Cancelled(ctx) }

// Cancelled looks at ctx.Done(), as drivers and clients do. That can cost more
// than ctx.Err(), because it makes the context create its channel.
func Cancelled(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	default:
		return nil
	}
}

// Sleep waits for d, or until ctx is cancelled.
func Sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-timer.C:
		return nil
	}
}

// Send puts v in a channel, unless ctx is cancelled first.
func Send[T any](ctx context.Context, to chan<- T, v T) error {
	select {
	case to <- v:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
