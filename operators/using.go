package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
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
		if err := single.BeginUsing(sc); err != nil {
			return nil, err
		}
		resource, err := acquire(sc)
		if err != nil {
			return nil, err
		}
		resources := &single.Resources[D]{Release: single.ReleaseFunc(release)}
		resources.Use(resource)
		return stages.Using(nil, func() *stream.Plan[T] { return stream.PlanOf[T](use(resource)) }, resources), nil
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
	releaseOne := func(resource D, outcome error) *single.Node[struct{}] {
		return stream.ToNode(ignoring[X, struct{}]("Release", release(resource, outcome), false))
	}
	return deferAs(meta.Stage{Name: "UsingWhen", Others: []meta.Node{first}}, func(sc *scope.Scope) millrace.Publisher[T] {
		if err := single.BeginUsing(sc); err != nil {
			return Error[T](err)
		}
		resources := &single.Resources[D]{Release: releaseOne}
		leased := stages.Using(acquiring[D, T](first, resources), func() *stream.Plan[T] {
			resource, ok := resources.Used()
			if !ok {
				return stream.Empty[T]()
			}
			return stream.PlanOf[T](use(resource))
		}, resources)
		// The stage that ends acquire's ctx is below the lease, so the ctx outlives the release.
		return deferAs(meta.Stage{Name: "Hold"}, func(*scope.Scope) millrace.Publisher[T] { return leased })
	})
}

// acquiring gives resources what acquire sends or discards, and sends nothing on.
func acquiring[D, T any](acquire *stream.Plan[D], resources *single.Resources[D]) *stream.Plan[T] {
	return stream.NewRelay(meta.Stage{Name: "Resource"}, acquire, func(r *stream.Relay[T]) func(D) bool {
		r.OnRequest, r.Above = requestAtOnce, resources.Salvage(r.Scope())
		return func(resource D) bool {
			resources.Use(resource)
			return true
		}
	})
}
