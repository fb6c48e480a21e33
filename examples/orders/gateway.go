package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	permitsPerGateway = 16
	longestWait       = 200 * time.Millisecond
	callLimit         = time.Second
)

var (
	errDeclined = errors.New("payment declined")
	errGateway  = errors.New("gateway failed")
)

// A gateway is another service, behind a bulkhead of its own.
type gateway struct {
	name, url string
	client    *http.Client
	scheduler schedulers.Scheduler
	bulkhead  *resilience.Bulkhead
}

func newGateway(name, baseURL string, scheduler schedulers.Scheduler) *gateway {
	return &gateway{
		name: name, url: baseURL + "/" + name, scheduler: scheduler,
		client:   &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: permitsPerGateway}},
		bulkhead: resilience.NewBulkhead(name, permitsPerGateway, longestWait),
	}
}

// send has the order as its value once the gateway has accepted it.
func (g *gateway) send(o order) mono.Mono[order] {
	return mono.FromFunc(func(ctx context.Context) (order, error) { return o, g.post(ctx, o) }).
		SubscribeOn(g.scheduler).
		Timeout(callLimit).
		Guard(g.bulkhead)
}

func (g *gateway) post(ctx context.Context, o order) error {
	body, err := json.Marshal(o)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	trace, _ := traceID.From(ctx)
	request.Header.Set(traceHeader, trace)
	// With this key, a retry after a lost answer does not charge twice.
	request.Header.Set("Idempotency-Key", fmt.Sprint("order-", o.ID))

	response, err := g.client.Do(request)
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return fmt.Errorf("%w: %s: %w", errGateway, g.name, err)
	}
	defer response.Body.Close()
	slog.InfoContext(ctx, "gateway answered", "gateway", g.name, "order", o.ID, "code", response.StatusCode)
	switch response.StatusCode {
	case http.StatusNoContent:
		return nil
	case http.StatusPaymentRequired:
		return errDeclined
	}
	return fmt.Errorf("%w: %s: %s", errGateway, g.name, response.Status)
}
