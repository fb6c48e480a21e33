package service

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/failsafe-go/failsafe-go"
	"github.com/failsafe-go/failsafe-go/bulkhead"
	"github.com/failsafe-go/failsafe-go/circuitbreaker"
	"github.com/failsafe-go/failsafe-go/retrypolicy"
	"github.com/failsafe-go/failsafe-go/timeout"
	"golang.org/x/sync/errgroup"
)

// twin is the same service, written with errgroup and failsafe-go.
type twin struct {
	payments  failsafe.Executor[order]
	notifiers []failsafe.Executor[order]
}

func newTwin() *twin {
	behindBulkhead := func(outer ...failsafe.Policy[order]) failsafe.Executor[order] {
		slots := bulkhead.NewBuilder[order](permitsPerGateway).WithMaxWaitTime(longWait).Build()
		return failsafe.With(append(outer, slots, timeout.New[order](longWait))...)
	}
	outage := func(_ order, err error) bool { return isTwinOutage(err) }
	t := &twin{payments: behindBulkhead(
		retrypolicy.NewBuilder[order]().HandleIf(outage).WithMaxRetries(retries).WithBackoff(firstDelay, longWait).Build(),
		circuitbreaker.NewBuilder[order]().HandleIf(outage).WithFailureThreshold(failuresToOpen).WithDelay(coolDown).Build(),
	)}
	for range channels {
		t.notifiers = append(t.notifiers, behindBulkhead())
	}
	return t
}

func isTwinOutage(err error) bool {
	return errors.Is(err, errGateway) || errors.Is(err, timeout.ErrExceeded)
}

func (t *twin) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle(findRoute, limited(func(ctx context.Context, id int64, _ *http.Request) (order, error) { return findOrder(ctx, id) }))
	mux.Handle(payRoute, limited(t.pay))
	mux.Handle(notifyRoute, limited(t.notify))
	return mux
}

func limited[T any](answer func(context.Context, int64, *http.Request) (T, error)) http.HandlerFunc {
	return endpoint(func(id int64, r *http.Request) (T, error) {
		ctx, cancel := context.WithTimeout(r.Context(), longWait)
		defer cancel()
		return answer(ctx, id, r)
	})
}

func send(ctx context.Context, gateway failsafe.Executor[order], o order) error {
	return gateway.WithContext(ctx).RunWithExecution(func(e failsafe.Execution[order]) error {
		_, err := post(e.Context(), o)
		return err
	})
}

func (t *twin) pay(ctx context.Context, id int64, _ *http.Request) (receipt, error) {
	o, err := findOrder(ctx, id)
	if err != nil || o.Status == paid {
		return receipt{order: o}, err
	}
	switch err := send(ctx, t.payments, o); {
	case err == nil:
		o.Status = paid
	case isTwinOutage(err) || errors.Is(err, circuitbreaker.ErrOpen):
		o.Status = pending
	default:
		return receipt{}, err
	}
	if changed, err := storeStatus(ctx, o); err != nil || !changed || o.Status != paid {
		return receipt{order: o}, err
	}
	notices := make([]notice, len(channels))
	var group errgroup.Group
	for i, channel := range channels {
		group.Go(func() error {
			notices[i] = notice{channel, send(ctx, t.notifiers[i], o) == nil}
			return ctx.Err()
		})
	}
	return receipt{o, notices}, group.Wait()
}

func (t *twin) notify(ctx context.Context, id int64, r *http.Request) (notice, error) {
	i := slices.Index(channels, r.PathValue("channel"))
	if i < 0 {
		return notice{}, errNotFound
	}
	o, err := findOrder(ctx, id)
	if err != nil {
		return notice{}, err
	}
	return notice{channels[i], true}, send(ctx, t.notifiers[i], o)
}
