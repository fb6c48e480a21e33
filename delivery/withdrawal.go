package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
)

var errWithdrawn = fmt.Errorf("delivery: the message now belongs to another reader: %w", context.Canceled)

// calls are the callbacks and inner streams that are running for messages which the source may
// withdraw. Those of a withdrawn message are cancelled, or they could undo the work of its next reader.
type calls struct {
	mu      sync.Mutex
	running map[*call]struct{}
}

// A call is the context of one of them. It is not cancelled when it ends well, for a result may depend on it.
type call struct {
	context.Context
	held   receipt
	end    context.Context
	cancel context.CancelCauseFunc
}

func (c *call) Done() <-chan struct{} { return c.end.Done() }

func (c *call) Err() error {
	if c.end.Err() == nil {
		return nil
	}
	return cmp.Or(c.Context.Err(), c.end.Err())
}

// Value asks end first, which has only the cause.
func (c *call) Value(key any) any {
	if value := c.end.Value(key); value != nil {
		return value
	}
	return c.Context.Value(key)
}

// begin returns a context that ends with ctx, or when held is withdrawn, until finish is called.
func (s *calls) begin(ctx context.Context, held receipt) (_ context.Context, finish func()) {
	c := &call{Context: ctx, held: held}
	c.end, c.cancel = context.WithCancelCause(context.Background())
	unwatch := context.AfterFunc(ctx, func() { c.cancel(context.Cause(ctx)) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[c] = struct{}{}
	if held.withdrawn() {
		c.cancel(errWithdrawn)
	}
	return c, func() {
		unwatch()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, c)
	}
}

func (s *calls) cancelWithdrawn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for c := range s.running {
		if c.held.withdrawn() {
			c.cancel(errWithdrawn)
		}
	}
}

// dropWithdrawn reports whether the messages belong to another reader, and then releases them unfinished.
func dropWithdrawn(held receipt) bool {
	if !held.withdrawn() {
		return false
	}
	held.reject(ErrUnfinished)
	held.release()
	return true
}

// pruned returns it without the values that were withdrawn while their batch waited. That is
// possible only until a callback has had the batch.
func pruned[T any](it item[T]) item[T] {
	if b, ok := it.receipt.(*batch); ok && b.prune != nil {
		if prune, ok := b.prune.(func(T) T); ok && slices.ContainsFunc(b.parts, receipt.withdrawn) {
			it.value = prune(it.value)
		}
		b.prune = nil
	}
	return it
}

// shown returns the value for a callback that is called even for a withdrawn message.
func shown[T any](it item[T]) T {
	if b, ok := it.receipt.(*batch); ok && b.prune != nil {
		b.prune = nil
	}
	return it.value
}
