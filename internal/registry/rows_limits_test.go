package registry

import (
	"context"

	"github.com/millrace-go/millrace/resilience"
)

// drainedLimit makes its first caller wait.
func drainedLimit() resilience.Guard {
	limit := resilience.NewRateLimit("limit", 1/tick.Seconds(), 1, long)
	_ = limit.Do(context.Background(), func(context.Context) error { return nil })
	return limit
}

var briefBackoff = resilience.NewBackoff(2, tick)

var _ = rows(
	op("Flux.Guard", 0, func(_ *env, f F) F { return f.Guard(resilience.NewBulkhead("bulkhead", 1000, long)) }),
	op("Flux.Guard", 0, func(_ *env, f F) F { return f.Guard(drainedLimit()) }, waits),
	monoOp("Mono.Guard", 0, func(_ *env, m M) M { return m.Guard(resilience.NewBreaker("breaker", 1000, long)) }),
	monoOp("Mono.Guard", 0, func(_ *env, m M) M { return m.Guard(drainedLimit()) }, waits),
	op("Flux.RetryBackoff", 0, func(_ *env, f F) F { return f.RetryBackoff(briefBackoff) }, recovers),
	monoOp("Mono.RetryBackoff", 0, func(_ *env, m M) M { return m.RetryBackoff(briefBackoff) }, recovers),
)
