package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// firstBatch caps what is allocated for a batch before one of its size has filled.
const firstBatch = 1024

// Buffer sends the elements in slices of size, and what is left when src completes.
func Buffer[T any, S ~[]T](src millrace.Publisher[T], size int) millrace.Publisher[S] {
	if err := fault.Check("Buffer").AtLeast("size", size, 1).Err; err != nil {
		return Error[S](err)
	}
	return engine.NewRelay(engine.Stage{Name: "Buffer", Buffer: size}, engine.PlanOf(src), func(r *engine.Relay[S]) func(T) bool {
		var batch S
		capacity := min(size, firstBatch)
		r.Transparent = true
		r.OnRequest = func(n, _ int64) int64 { return engine.Times(n, int64(size)) }
		r.OnEnd = func(outcome error) error { return endBatch(r, batch, outcome) }
		return func(v T) bool {
			if batch == nil {
				batch = make(S, 0, capacity)
			}
			if batch = append(batch, v); len(batch) < size {
				return true
			}
			full := batch
			batch, capacity = nil, size
			if !r.Emit(full) {
				r.Request(1)
			}
			return true
		}
	})
}
