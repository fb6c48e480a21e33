package router

import (
	"context"

	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A slot is the work that the stage below does on one branch, which may go on after the
// branch has ended. It is a value of the context, so that it also reaches a subscription
// that a callback makes.
type slot struct {
	of   *stream.Consumer
	work context.Context // ends when the work is done and its results have been sent on
}

type slotKey struct{}

// OpenSlot returns the Scope for the work of consumer on one element, and the function
// to call when that is done.
func OpenSlot(sc *scope.Scope, consumer *stream.Consumer) (inner *scope.Scope, done func()) {
	work, done := context.WithCancel(context.Background())
	inner = sc.Child(scope.Plain)
	inner.SetValues(context.WithValue(sc.Values(), slotKey{}, &slot{consumer, work}))
	return inner, done
}

// Retire is Complete for a Branch whose key may come again. It reports whether the stage
// below is still working on b. If so, done is called behind the gate when that has ended.
func (b *Branch[T, K]) Retire(done func()) (busy bool) {
	r := b.router
	b.Complete()
	if !b.subscribed {
		return false
	}
	s, ok := b.reader.Value(slotKey{}).(*slot)
	if !ok || s.of != r.consumer || s.work.Err() != nil {
		return false
	}
	context.AfterFunc(s.work, func() {
		r.Post(func() {
			b.next.stopWithholding()
			done()
		})
	})
	return true
}

// NewBranchAfter is NewBranch that is sent only once the work on retired, which may be nil, is done.
func (r *Router[T, K]) NewBranchAfter(retired *Branch[T, K], key K) *Branch[T, K] {
	if retired == nil || r.sealed {
		return r.NewBranch(key)
	}
	retired.next = r.add(key)
	retired.next.withheld = true
	r.withheld++
	return retired.next
}

func (b *Branch[T, K]) stopWithholding() {
	if b == nil || !b.withheld {
		return
	}
	b.withheld = false
	b.router.withheld--
	if b.place != nil {
		b.router.pending.Push(b)
	}
}

// abandonUnsent is for an outer stream that was cancelled.
func (r *Router[T, K]) abandonUnsent() {
	if r.withheld > 0 {
		for b := range each[T, K](&r.branches) {
			b.stopWithholding()
		}
	}
	for r.pending.Len() > 0 {
		r.pending.Pop().abandon(context.Canceled)
	}
}
