// Package service measures the routes of examples/orders beside a twin that is
// written with errgroup and failsafe-go. The example is a command and cannot be
// imported, so its pipelines stand here again. The store and the gateways are
// stand-ins that only wait, and nothing is logged.
package service

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace-go/millrace/bench/work"
)

const (
	permitsPerGateway = 16
	storeConnections  = work.Clients
	retries           = 2
	firstDelay        = 50 * time.Millisecond
	failuresToOpen    = 5
	coolDown          = 5 * time.Second
	// longWait replaces the example's time limits, so that a busy machine changes no answer.
	longWait    = time.Minute
	standInTime = 200 * time.Microsecond
)

const (
	unpaid  = "new"
	pending = "pending"
	paid    = "paid"
)

var (
	channels    = []string{"email", "sms", "push"}
	errGateway  = errors.New("gateway failed")
	errNotFound = errors.New("not found")
)

type order struct {
	ID     int64  `json:"id"`
	Cents  int64  `json:"cents"`
	Status string `json:"status"`
}

type receipt struct {
	order
	Notices []notice `json:"notices,omitempty"`
}

type notice struct {
	Channel string `json:"channel"`
	Sent    bool   `json:"sent"`
}

// findOrder remembers no payment, so every request takes the longest path.
func findOrder(ctx context.Context, id int64) (order, error) {
	return order{id, 100 * id, unpaid}, work.Sleep(ctx, standInTime)
}

func storeStatus(ctx context.Context, _ order) (changed bool, _ error) {
	return true, work.Sleep(ctx, standInTime)
}

func post(ctx context.Context, o order) (order, error) { return o, work.Sleep(ctx, standInTime) }

const (
	findRoute   = "GET /orders/{id}"
	payRoute    = "POST /orders/{id}/pay"
	notifyRoute = "POST /orders/{id}/notify/{channel}"
)

// endpoint answers with the result for the order in the path, as JSON.
func endpoint[T any](answer func(id int64, r *http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		result, err := answer(id, r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // it fails only if the client has left
	}
}
