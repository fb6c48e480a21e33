package chain

import (
	"context"
	"time"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/hedgepolicy"
	"github.com/failsafe-go/failsafe-go/ratelimiter"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/resilience"
)

// No call reaches these limits.
const (
	longWait  = time.Minute
	retries   = 2
	permits   = 2 * work.Clients
	failures  = 5
	perSecond = 1e9
)

// policies are the operators that failsafe-go has too. The plain form of a guard
// takes the permits of failsafe-go by hand, which spares its executor.
func policies() []operator {
	backoff := resilience.NewBackoff(retries, time.Second)
	guard := func(g resilience.Guard) func(one, item) one { return func(m one, _ item) one { return m.Guard(g) } }
	slots := bulkhead.NewBuilder[item](permits).WithMaxWaitTime(longWait).Build()
	breaker := circuitbreaker.NewBuilder[item]().WithFailureThreshold(failures).WithDelay(longWait).Build()
	limiter := ratelimiter.NewBurstyBuilder[item](perSecond, time.Second).WithMaxWaitTime(longWait).Build()
	hedge := resilience.NewHedge(1, longWait)
	hedgePolicy := hedgepolicy.NewWithDelay[item](longWait)
	return []operator{
		policy("Hedge", func(m one, _ item) one { return m.Hedge(hedge) }, func(inner call) call { return Execute(inner, hedgePolicy) }, hedgePolicy),
		policy("Timeout", func(m one, _ item) one { return m.Timeout(longWait) }, withTimeout, timeout.New[item](longWait)),
		policy("Retry", func(m one, _ item) one { return m.Retry(retries) }, retrying,
			retrypolicy.NewBuilder[item]().WithMaxRetries(retries).Build()),
		policy("RetryBackoff", func(m one, _ item) one { return m.RetryBackoff(backoff) }, BackingOff,
			retrypolicy.NewBuilder[item]().WithMaxRetries(retries).WithBackoff(time.Second, longWait).Build()),
		policy("Guard(bulkhead)", guard(resilience.NewBulkhead("bench", permits, longWait)), InBulkhead(slots, longWait), slots),
		policy("Guard(breaker)", guard(resilience.NewBreaker("bench", failures, longWait)), InBreaker(breaker), breaker),
		policy("Guard(rate limit)", guard(resilience.NewRateLimit("bench", perSecond, perSecond, longWait)), InRateLimit(limiter, longWait), limiter),
	}
}

func policy(name string, apply func(m one, in item) one, plain func(call) call, peer failsafe.Policy[item]) operator {
	return operator{name: name, mono: apply, plain: plain, policy: peer}
}

func withTimeout(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		ctx, cancel := context.WithTimeout(ctx, longWait)
		defer cancel()
		return inner(ctx, in)
	}
}

func retrying(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		for attempt := 0; ; attempt++ {
			if v, err := inner(ctx, in); err == nil || attempt == retries || ctx.Err() != nil {
				return v, err
			}
		}
	}
}

// BackingOff retries a call twice, after one second and after two.
func BackingOff(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		for attempt := 0; ; attempt++ {
			if v, err := inner(ctx, in); err == nil || attempt == retries {
				return v, err
			}
			if err := work.Sleep(ctx, time.Second<<attempt); err != nil {
				return item{}, err
			}
		}
	}
}

// InBulkhead holds a permit during a call.
func InBulkhead(slots bulkhead.Bulkhead[item], maxWait time.Duration) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			if err := slots.AcquirePermitWithMaxWait(ctx, maxWait); err != nil {
				return item{}, err
			}
			defer slots.ReleasePermit()
			return inner(ctx, in)
		}
	}
}

// InBreaker asks a breaker before a call, and tells it the outcome.
func InBreaker(breaker circuitbreaker.CircuitBreaker[item]) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			if !breaker.TryAcquirePermit() {
				return item{}, circuitbreaker.ErrOpen
			}
			v, err := inner(ctx, in)
			if err != nil {
				breaker.RecordFailure()
			} else {
				breaker.RecordSuccess()
			}
			return v, err
		}
	}
}

// InRateLimit takes a permit before a call.
func InRateLimit(limiter ratelimiter.RateLimiter[item], maxWait time.Duration) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			if err := limiter.AcquirePermitWithMaxWait(ctx, maxWait); err != nil {
				return item{}, err
			}
			return inner(ctx, in)
		}
	}
}
