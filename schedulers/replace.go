package schedulers

import (
	"context"
	"maps"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Replace returns a context whose subscriptions use replacement wherever their
// chain names shared, which is [Single], [Parallel] or [BoundedElastic]. Other
// subscriptions, and direct calls of Schedule, are not affected.
func Replace(ctx context.Context, shared *Executor, replacement Scheduler) context.Context {
	target := pool.TargetOf(replacement)
	fault.Check("Replace").Given("replacement", target != nil).
		That(shared == single || shared == parallel || shared == boundedElastic,
			"shared", shared, "Single, Parallel or BoundedElastic").Must()
	return scope.Configure(ctx, func(s *scope.Settings) {
		replaced := make(map[*pool.Shared]*pool.Target, len(s.Schedulers)+1)
		maps.Copy(replaced, s.Schedulers)
		replaced[shared.target.Shared] = target
		s.Schedulers = replaced
	})
}
