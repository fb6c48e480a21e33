package mono

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/resilience"
)

// FromBatcher looks key up in the batcher's next batch, for each subscription, and
// waits on no goroutine. It is empty if the batch has nothing for the key.
func FromBatcher[K comparable, V any](batcher *resilience.Batcher[K, V], key K) Mono[V] {
	if err := fault.Check("FromBatcher").Given("batcher", batcher != nil).Err; err != nil {
		return Error[V](err)
	}
	return Create(func(ctx context.Context, done func(V, error)) {
		if err := batcher.LoadFunc(ctx, key, done); err != nil {
			var none V
			done(none, err)
		}
	})
}
