package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
)

// PartialError is the error with which the load of a [Batcher] fails some of its keys.
// The others get what the load returned beside it.
type PartialError[K comparable] map[K]error

func (e PartialError[K]) Error() string { return fmt.Sprintf("millrace: %d keys failed", len(e)) }

// A batch is the lookups that share one load. Its Batcher's lock guards it until it is
// answered, and then its result does not change.
type batch[K comparable, V any] struct {
	wanted   map[K]interest
	arrivals int
	timer    *time.Timer

	answered context.Context // also the ctx of the load
	signal   context.CancelFunc
	values   map[K]V
	err      error
}

// An interest is the callers of one key.
type interest struct{ callers, arrival int }

func newBatch[K comparable, V any]() *batch[K, V] {
	b := &batch[K, V]{wanted: map[K]interest{}}
	b.answered, b.signal = context.WithCancel(context.Background())
	return b
}

func (b *batch[K, V]) add(key K) {
	in, known := b.wanted[key]
	if !known {
		in.arrival = b.arrivals
		b.arrivals++
	}
	in.callers++
	b.wanted[key] = in
}

func (b *batch[K, V]) remove(key K) {
	in := b.wanted[key]
	in.callers--
	if in.callers == 0 {
		delete(b.wanted, key)
	} else {
		b.wanted[key] = in
	}
}

// keys returns those that are still wanted, in order of arrival.
func (b *batch[K, V]) keys() []K {
	return slices.SortedFunc(maps.Keys(b.wanted), func(x, y K) int {
		return cmp.Compare(b.wanted[x].arrival, b.wanted[y].arrival)
	})
}

// answer sets the result, unless there is one, and reports whether it did.
func (b *batch[K, V]) answer(values map[K]V, err error) bool {
	if b.answered.Err() != nil {
		return false
	}
	b.values, b.err = values, err
	b.signal()
	return true
}

func (b *batch[K, V]) result(batcher string, key K) (V, error) {
	var zero V
	err := b.err
	if byKey, ok := errors.AsType[PartialError[K]](err); ok {
		err = byKey[key]
	}
	if err != nil {
		return zero, err
	}
	if value, found := b.values[key]; found {
		return value, nil
	}
	return zero, fmt.Errorf("%w: batcher %q: the load returned nothing for the key", millrace.ErrEmpty, batcher)
}
