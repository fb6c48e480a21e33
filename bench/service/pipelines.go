package service

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// pipelines is the service as the example has it.
type pipelines struct {
	store, calls *schedulers.Pool
	payments     gateway
	notifiers    []gateway
	breaker      *resilience.Breaker
	retry        resilience.Backoff
}

type gateway struct {
	name     string
	bulkhead *resilience.Bulkhead
}

func newGateway(name string) gateway {
	return gateway{name, resilience.NewBulkhead(name, permitsPerGateway, longWait)}
}

func newPipelines() *pipelines {
	p := &pipelines{
		store:    schedulers.NewBoundedElastic("store", storeConnections, 1),
		calls:    schedulers.NewBoundedElastic("gateways", (1+len(channels))*permitsPerGateway, 1),
		payments: newGateway("payment"),
		breaker:  resilience.NewBreaker("payment circuit", failuresToOpen, coolDown, resilience.FailureIf(isOutage)),
		retry:    resilience.NewBackoff(retries, firstDelay, resilience.RetryIf(isOutage)),
	}
	for _, channel := range channels {
		p.notifiers = append(p.notifiers, newGateway(channel))
	}
	return p
}

func isOutage(err error) bool {
	return errors.Is(err, errGateway) || errors.Is(err, millrace.ErrTimeout)
}

func (p *pipelines) close() {
	p.store.Close()
	p.calls.Close()
}

func (p *pipelines) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(findRoute, endpoint(func(id int64, r *http.Request) (order, error) { return await(r, p.find(id)) }))
	mux.Handle(payRoute, endpoint(func(id int64, r *http.Request) (receipt, error) { return await(r, p.pay(id)) }))
	mux.Handle(notifyRoute, endpoint(func(id int64, r *http.Request) (notice, error) { return await(r, p.notify(id, r.PathValue("channel"))) }))
	return mux
}

func await[T any](r *http.Request, result mono.Mono[T]) (T, error) {
	return result.Timeout(longWait).Name(r.Pattern).Block(r.Context())
}

func (p *pipelines) find(id int64) mono.Mono[order] {
	return mono.FromFunc(func(ctx context.Context) (order, error) { return findOrder(ctx, id) }).SubscribeOn(p.store)
}

func (p *pipelines) send(g gateway, o order) mono.Mono[order] {
	return mono.FromFunc(func(ctx context.Context) (order, error) { return post(ctx, o) }).
		SubscribeOn(p.calls).
		Timeout(longWait).
		Guard(g.bulkhead)
}

func (p *pipelines) pay(id int64) mono.Mono[receipt] {
	return p.find(id).FlatMap(func(o order) mono.Mono[receipt] {
		if o.Status == paid {
			return mono.Just(receipt{order: o})
		}
		return p.charge(o).FlatMap(p.settle)
	})
}

func (p *pipelines) charge(o order) mono.Mono[order] {
	return p.send(p.payments, o).
		Guard(p.breaker).
		RetryBackoff(p.retry).
		Map(func(order) order { return order{o.ID, o.Cents, paid} }).
		OnErrorResume(func(err error) mono.Mono[order] {
			if isOutage(err) || errors.Is(err, resilience.ErrOpen) {
				return mono.Just(order{o.ID, o.Cents, pending})
			}
			return mono.Error[order](err)
		})
}

func (p *pipelines) settle(o order) mono.Mono[receipt] {
	stored := mono.FromFunc(func(ctx context.Context) (bool, error) { return storeStatus(ctx, o) }).SubscribeOn(p.store)
	return stored.FlatMap(func(changed bool) mono.Mono[receipt] {
		if !changed || o.Status != paid {
			return mono.Just(receipt{order: o})
		}
		return flux.FromSlice(p.notifiers).
			FlatMapSequential(func(g gateway) mono.Mono[notice] {
				return p.notifyBy(g, o).OnErrorReturn(notice{Channel: g.name})
			}, len(p.notifiers)).
			CollectList().
			Map(func(notices []notice) receipt { return receipt{o, notices} })
	})
}

func (p *pipelines) notify(id int64, channel string) mono.Mono[notice] {
	i := slices.Index(channels, channel)
	if i < 0 {
		return mono.Error[notice](errNotFound)
	}
	return p.find(id).FlatMap(func(o order) mono.Mono[notice] { return p.notifyBy(p.notifiers[i], o) })
}

func (p *pipelines) notifyBy(g gateway, o order) mono.Mono[notice] {
	return p.send(g, o).Map(func(order) notice { return notice{g.name, true} })
}
