package main

import (
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/resilience"
)

// A relay is the part of the gateway that does not depend on the client's protocol.
type relay struct {
	limits
	upstream upstream
	tenants  *resilience.Keyed[string]
	hedge    resilience.Hedge
	retries  resilience.Backoff
}

type limits struct {
	perTenant  int
	hedgeAfter time.Duration
	firstToken time.Duration
	answer     time.Duration
}

func newRelay(from upstream, l limits) *relay {
	return &relay{
		limits:   l,
		upstream: from,
		tenants: resilience.NewKeyed("tenants", 10_000, time.Minute, func(tenant string) *resilience.Bulkhead {
			return resilience.NewBulkhead(tenant, l.perTenant, 0)
		}),
		hedge: resilience.NewHedge(1, l.hedgeAfter),
		retries: resilience.NewBackoff(2, 100*time.Millisecond,
			resilience.RetryIf(isTransient),
			resilience.UntilFirstElement(),   // or the client would get tokens twice
			resilience.MaxDelay(time.Second), // a longer Retry-After is passed on to the client
			resilience.RetryBudget(resilience.NewBudget(0.1, 10))),
	}
}

// complete sends the tokens of the answer to prompt.
func (r *relay) complete(tenant, prompt string) flux.Flux[string] {
	if tenant == "" || prompt == "" {
		return flux.Error[string](errBadRequest)
	}
	return r.upstream.complete(prompt).
		Hedge(r.hedge).
		RetryBackoff(r.retries).
		TimeoutFirst(r.firstToken).
		Guard(r.tenants.For(tenant)).
		TimeoutTotal(r.answer) // below the guard, so that it frees the permit of a client that stalls
}
