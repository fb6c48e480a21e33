package operators

import (
	"strconv"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/router"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/schedulers"
)

// mostRails bounds the rails, which are all made at once.
const mostRails = 1 << 16

// Parallel sends n streams, as wrap makes them, and deals the elements of src to
// those that have demand, in turn. It takes [Prefetch].
func Parallel[T, G any](src millrace.Publisher[T], n int, wrap func(int, millrace.Publisher[T]) G, options ...Option) millrace.Publisher[G] {
	stage, args := meta.Stage{Name: "Parallel", Concurrency: n}, fault.Check("Parallel").AtLeast("rails", n, 1).That(n <= mostRails, "rails", n, "at most "+strconv.Itoa(mostRails))
	return routed(stage, args, src, wrap, options, func(r *router.Router[T, int]) router.Policy[T, int] {
		rails, turn := make([]*router.Branch[T, int], n), 0
		for i := range rails {
			rails[i] = r.NewBranch(i)
		}
		r.Seal()
		return router.Policy[T, int]{
			Offload: true, // a rail's worker must not be made to run the source
			Ready: func() bool {
				for range rails {
					if rails[turn].HasDemand() {
						return true
					}
					turn = (turn + 1) % n
				}
				return false
			},
			Route: func(T) {
				r.Send(rails[turn])
				turn = (turn + 1) % n
			},
		}
	})
}

// RunOn is [PublishOn] for a rail. Its worker fetches one element at a time, or
// [Prefetch], so that no work waits behind a slow element while another rail is free.
func RunOn[T any](rail millrace.Publisher[T], scheduler schedulers.Scheduler, options ...Option) millrace.Publisher[T] {
	plan := stream.PlanOf(rail)
	if meta.StageOf(plan).Name == router.BranchStage { // its Request only deals elements out, so it needs no hop
		branch := plan
		plan = stream.Wire(meta.Stage{Name: "Rail", Upstream: branch, Traits: meta.Detached}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
			return branch.Attach(sc, down)
		})
	}
	return PublishOn(plan, scheduler, append([]Option{Prefetch(1)}, options...)...)
}

// ReduceRail is [Reduce] with the first element as the seed. It is empty if src is.
func ReduceRail[T any](src millrace.Publisher[T], fn func(T, T) T) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("Reduce", "fn")
	}
	return foldFromFirst(meta.Stage{Name: "Reduce"}, src, func(_ *stream.Relay[T], result, v T) T { return fn(result, v) })
}
