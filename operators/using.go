package operators

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Using acquires a resource for each subscription, runs the stream that use
// makes of it, and releases it once, under a context that is still live.
func Using[D, T any, P millrace.Publisher[T]](acquire func(context.Context) (D, error), use func(D) P, release func(context.Context, D) error) millrace.Publisher[T] {
	if err := fault.Check("Using").Given("acquire", acquire != nil).Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	return stages.Lazy(meta.Stage{Name: "Using"}, func(sc *scope.Scope) (*stream.Plan[T], error) {
		sc.Raise(scope.Unsettled)
		if sc.Ended() { // a stage below may have ended before it saw the flag
			return nil, sc.Interruption()
		}
		resource, err := acquire(sc)
		if err != nil {
			return nil, err
		}
		body := func() *stream.Plan[T] { return stream.PlanOf[T](use(resource)) }
		return stages.Using(nil, body, func(error) *stream.Plan[struct{}] {
			return funcPlan(func(ctx context.Context) (struct{}, error) { return struct{}{}, release(ctx, resource) })
		}), nil
	})
}

// UsingWhen is [Using] with streams to acquire and to release. Release is told
// how the stream ended.
func UsingWhen[D, T, X any, P millrace.Publisher[T], Q millrace.Publisher[X]](acquire millrace.Publisher[D], use func(D) P, release func(D, error) Q) millrace.Publisher[T] {
	if err := fault.Check("UsingWhen").Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	first := stream.PlanOf(acquire)
	if !first.Is(meta.Single) {
		first = stream.PlanOf(Next(first))
	}
	return deferAs(meta.Stage{Name: "UsingWhen", Others: []meta.Node{first}}, func(sc *scope.Scope) millrace.Publisher[T] {
		sc.Raise(scope.Unsettled)
		held := new(holdings[D])
		body := func() *stream.Plan[T] {
			if held.used == nil {
				return stream.Ended[T](nil)
			}
			return stream.PlanOf[T](use(*held.used))
		}
		leased := stages.Using(held.receive[T](first), body, func(outcome error) *stream.Plan[struct{}] {
			return held.releaseAll(outcome, func(resource D, outcome error) millrace.Publisher[struct{}] {
				return ignoring[X, struct{}]("Release", release(resource, outcome), false)
			})
		})
		// The stage that ends acquire's ctx is below the lease, so the ctx outlives the release.
		return deferAs(meta.Stage{Name: "Hold"}, func(*scope.Scope) millrace.Publisher[T] { return leased })
	})
}

// holdings are the resources that one subscription of UsingWhen has to release.
type holdings[D any] struct {
	used   *D
	mu     sync.Mutex // late ones come from any goroutine
	unused []D
}

func (h *holdings[D]) receive[T any](acquire *stream.Plan[D]) *stream.Plan[T] {
	return stream.NewRelay(meta.Stage{Name: "Resource"}, acquire, func(r *stream.Relay[T]) func(D) bool {
		r.OnRequest = requestAtOnce
		r.Above = r.Scope().WithSalvage(func(late D) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.unused = append(h.unused, late)
		})
		return func(resource D) bool {
			h.used = &resource
			return true
		}
	})
}

func (h *holdings[D]) releaseAll(outcome error, release func(D, error) millrace.Publisher[struct{}]) *stream.Plan[struct{}] {
	var releases []millrace.Publisher[struct{}]
	add := func(resource D, outcome error) {
		releases = append(releases, Defer(func(context.Context) millrace.Publisher[struct{}] { return release(resource, outcome) }))
	}
	if h.used != nil {
		add(*h.used, outcome)
	}
	for _, resource := range h.unused {
		add(resource, scope.ErrCancelled)
	}
	if len(releases) == 1 {
		return stream.PlanOf(releases[0])
	}
	return stream.PlanOf(ConcatDelayError(releases))
}
