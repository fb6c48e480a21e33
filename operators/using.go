package operators

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// Using acquires a resource for each subscription, runs the stream that use
// makes of it, and releases it once, under a context that is still live.
func Using[D, T any, P millrace.Publisher[T]](acquire func(context.Context) (D, error), use func(D) P, release func(context.Context, D) error) millrace.Publisher[T] {
	if err := fault.Check("Using").Given("acquire", acquire != nil).Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	return engine.Lazy(engine.Stage{Name: "Using"}, func(scope *engine.Scope) (*engine.Plan[T], error) {
		resource, err := acquire(scope)
		if err != nil {
			return nil, err
		}
		body := deferAs(engine.Stage{Name: "Use"}, func(*engine.Scope) millrace.Publisher[T] { return use(resource) })
		return engine.LeasedWhen(body, func(error) *engine.Plan[struct{}] {
			return engine.Func(func(ctx context.Context) (struct{}, error) { return struct{}{}, release(ctx, resource) })
		}), nil
	})
}

// UsingWhen is [Using] with streams to acquire and to release. Release is told
// how the stream ended.
func UsingWhen[D, T, X any, P millrace.Publisher[T], Q millrace.Publisher[X]](acquire millrace.Publisher[D], use func(D) P, release func(D, error) Q) millrace.Publisher[T] {
	if err := fault.Check("UsingWhen").Given("use", use != nil).Given("release", release != nil).Err; err != nil {
		return Error[T](err)
	}
	first := engine.PlanOf(acquire)
	if !first.Is(engine.Single) {
		first = engine.PlanOf(Next(first))
	}
	return deferAs(engine.Stage{Name: "UsingWhen", Others: []engine.Node{first}}, func(*engine.Scope) millrace.Publisher[T] {
		held := new(holdings[D])
		body := deferAs(engine.Stage{Name: "Use"}, func(*engine.Scope) millrace.Publisher[T] {
			if held.used == nil {
				return Empty[T]()
			}
			return use(*held.used)
		})
		received, used := held.receive[T](first), engine.PlanOf(body)
		whole := inTurn(engine.Stage{Name: "Acquire", Upstream: received, Others: []engine.Node{used}}, received, used)
		leased := engine.LeasedWhen(whole, func(outcome error) *engine.Plan[struct{}] {
			return held.releaseAll(outcome, func(resource D, outcome error) millrace.Publisher[struct{}] {
				return ignoring[X, struct{}]("Release", release(resource, outcome), false)
			})
		})
		// The stage that ends acquire's ctx is below the lease, so the ctx outlives the release.
		return deferAs(engine.Stage{Name: "Hold"}, func(*engine.Scope) millrace.Publisher[T] { return leased })
	})
}

// holdings are the resources that one subscription of UsingWhen has to release.
type holdings[D any] struct {
	used   *D
	mu     sync.Mutex // late ones come from any goroutine
	unused []D
}

func (h *holdings[D]) receive[T any](acquire *engine.Plan[D]) *engine.Plan[T] {
	return engine.NewRelay(engine.Stage{Name: "Resource"}, acquire, func(r *engine.Relay[T]) func(D) bool {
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

func (h *holdings[D]) releaseAll(outcome error, release func(D, error) millrace.Publisher[struct{}]) *engine.Plan[struct{}] {
	var releases []millrace.Publisher[struct{}]
	add := func(resource D, outcome error) {
		releases = append(releases, Defer(func(context.Context) millrace.Publisher[struct{}] { return release(resource, outcome) }))
	}
	if h.used != nil {
		add(*h.used, outcome)
	}
	for _, resource := range h.unused {
		add(resource, engine.ErrCancelled)
	}
	return engine.PlanOf(ConcatDelayError(releases))
}
