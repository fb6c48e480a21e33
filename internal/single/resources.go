package single

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace/internal/scope"
)

// A Release makes the Node that gives one resource back.
type Release[D any] func(resource D, outcome error) *Node[struct{}]

// ReleaseFunc is the Release of Using.
func ReleaseFunc[D any](release func(context.Context, D) error) Release[D] {
	return func(resource D, _ error) *Node[struct{}] {
		return Func[struct{}](releasing(func(ctx context.Context) error { return release(ctx, resource) }))
	}
}

type releasing func(context.Context) error

func (fn releasing) Call(ctx context.Context) (struct{}, error) { return struct{}{}, fn(ctx) }

// Resources is the Releaser of what one subscription has acquired.
type Resources[D any] struct {
	Release Release[D]

	used   D
	inUse  bool
	mu     sync.Mutex // unused ones come from any goroutine, until the Lease is idle
	unused []D
}

// Salvage returns the Scope for a stream that acquires. A resource that it discards is released as cancelled.
func (r *Resources[D]) Salvage[_ lazy](sc *scope.Scope) *scope.Scope {
	return sc.WithSalvage(func(resource D) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.unused = append(r.unused, resource)
	})
}

// Use takes the resource that the body is made of.
func (r *Resources[D]) Use[_ lazy](resource D) { r.used, r.inUse = resource, true }

// Used returns what Use was given.
func (r *Resources[D]) Used[_ lazy]() (resource D, ok bool) { return r.used, r.inUse }

// NextRelease implements Releaser.
func (r *Resources[D]) NextRelease(outcome error) *Node[struct{}] {
	var resource D
	switch {
	case r.inUse:
		resource, r.used, r.inUse = r.used, resource, false
	case len(r.unused) > 0:
		resource, r.unused, outcome = r.unused[0], r.unused[1:], scope.ErrCancelled
	default:
		return nil
	}
	return r.Release(resource, outcome)
}
