package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// firstBatch caps what is allocated for a batch before one of its size has filled.
const firstBatch = 1024

// Buffer sends the elements in slices of size, and what is left when src completes.
func Buffer[T any, S ~[]T](src millrace.Publisher[T], size int) millrace.Publisher[S] {
	if err := fault.Check("Buffer").AtLeast("size", size, 1).Err; err != nil {
		return Error[S](err)
	}
	return stream.NewRelay(meta.Stage{Name: "Buffer", Buffer: size}, stream.PlanOf(src), func(r *stream.Relay[S]) func(T) bool {
		b := &batcher[T, S]{relay: r, size: size, capacity: min(size, firstBatch)}
		r.Transparent = true
		r.OnRequest = func(n, _ int64) int64 { return stream.Times(n, int64(size)) }
		r.OnEnd = func(outcome error) error { return endBatch(r, b.batch, outcome) }
		return func(v T) bool {
			if n := len(b.batch); n+1 < cap(b.batch) {
				b.batch = b.batch[:n+1]
				b.batch[n] = v
				return true
			}
			b.addAtEdge(v)
			return true
		}
	})
}

// A batcher is one subscription of a Buffer. The capacity of its batch never exceeds size.
type batcher[T any, S ~[]T] struct {
	relay          *stream.Relay[S]
	batch          S
	size, capacity int
}

// addAtEdge is for an element that needs a new batch, or that fills one.
func (b *batcher[T, S]) addAtEdge[_ lazy](v T) {
	if b.batch == nil {
		b.batch = make(S, 0, b.capacity)
	}
	if b.batch = append(b.batch, v); len(b.batch) < b.size {
		b.batch = b.batch[:len(b.batch):min(cap(b.batch), b.size)]
		return
	}
	full := b.batch
	b.batch, b.capacity = nil, b.size
	if !b.relay.Emit(full) {
		b.relay.Request(1)
	}
}
