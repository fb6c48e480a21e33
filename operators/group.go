package operators

import (
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/router"
)

// routed checks the arguments of a router, whose bound is its Prefetch plus the stage's Buffer.
func routed[T, K, G any](stage engine.Stage, args fault.Args, src millrace.Publisher[T], wrap func(K, millrace.Publisher[T]) G, options []Option,
	setup func(*router.Router[T, K]) router.Policy[T, K],
) millrace.Publisher[G] {
	s, err := configure(args.Given("wrap", wrap != nil), hopPrefetch, options, "Prefetch")
	if err != nil {
		return Error[G](err)
	}
	stage.Buffer = int(min(engine.Plus(int64(stage.Buffer), int64(s.prefetch)), math.MaxInt))
	return router.New(stage, engine.PlanOf(src), setup, wrap)
}

// GroupBy sends a stream for each key, as wrap makes it. It takes [Prefetch].
func GroupBy[T any, K comparable, G any](src millrace.Publisher[T], key func(T) K, wrap func(K, millrace.Publisher[T]) G, options ...Option) millrace.Publisher[G] {
	args := fault.Check("GroupBy").Given("key", key != nil)
	return routed(engine.Stage{Name: "GroupBy"}, args, src, wrap, options, func(r *router.Router[T, K]) router.Policy[T, K] {
		groups := map[K]*router.Branch[T, K]{}
		return router.Policy[T, K]{
			Left: func(k K) { delete(groups, k) },
			Route: func(v T) {
				k := key(v)
				group := groups[k]
				if group == nil {
					if group = r.NewBranch(k); !isFindable(k) {
						defer group.Complete()
					} else if group != nil {
						groups[k] = group
					}
				}
				r.Send(group)
			},
		}
	})
}
