package streamctx

import (
	"context"
	"log/slog"

	"github.com/millrace-go/millrace/internal/fault"
)

// A Key names a context value of type V. Two keys never collide, even if they
// have the same name.
type Key[V any] struct{ name string }

// NewKey returns a new key. Its name is what a log shows, and must not be empty.
func NewKey[V any](name string) *Key[V] {
	fault.Check("NewKey").That(name != "", "name", "empty", "one to show in logs").Must()
	return &Key[V]{name}
}

// With returns ctx with value under k. Every task of a subscription shares that
// one value, so guard it if it is mutable.
func (k *Key[V]) With(ctx context.Context, value V) context.Context {
	return context.WithValue(ctx, k, &value) // a pointer, so that a nil interface is a value too
}

// From returns the value under k, and whether ctx has one.
func (k *Key[V]) From(ctx context.Context) (value V, ok bool) {
	if stored, ok := ctx.Value(k).(*V); ok {
		return *stored, true
	}
	return value, false
}

// Attr returns the value under k as a log attribute, and whether ctx has one.
func (k *Key[V]) Attr(ctx context.Context) (slog.Attr, bool) {
	if value, ok := k.From(ctx); ok {
		return slog.Any(k.name, value), true
	}
	return slog.Attr{}, false
}

// String returns the key's name.
func (k *Key[V]) String() string { return k.name }
