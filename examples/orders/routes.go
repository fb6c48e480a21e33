package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	requestLimit     = 10 * time.Second
	statusClientLeft = 499 // only ever seen in the log
)

var errBadRequest = errors.New("bad request")

func publicRoutes(s *service) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /orders/{id}", endpoint(func(id int64, _ *http.Request) mono.Mono[order] { return s.store.find(id) }))
	mux.Handle("POST /orders/{id}/pay", endpoint(func(id int64, _ *http.Request) mono.Mono[receipt] { return s.pay(id) }))
	mux.Handle("POST /orders/{id}/notify/{channel}", endpoint(func(id int64, r *http.Request) mono.Mono[notice] {
		return s.notify(id, r.PathValue("channel"))
	}))
	return traced(mux)
}

// endpoint runs a pipeline for the order in the path. A client that leaves cancels it.
func endpoint[T any](pipeline func(id int64, r *http.Request) mono.Mono[T]) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		if err != nil {
			fail(w, r, fmt.Errorf("%w: the order id %q is not a whole number", errBadRequest, r.PathValue("id")))
			return
		}
		result, err := pipeline(id, r).Timeout(requestLimit).Name(r.Pattern).Block(r.Context())
		if err != nil {
			fail(w, r, err)
			return
		}
		slog.InfoContext(r.Context(), "answered", "path", r.URL.Path, "code", http.StatusOK)
		writeJSON(w, http.StatusOK, result)
	}
}

func fail(w http.ResponseWriter, r *http.Request, err error) {
	code, message := statusOf(err), err.Error()
	slog.WarnContext(r.Context(), "refused", "path", r.URL.Path, "code", code, "error", err)
	switch code {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusInternalServerError, http.StatusBadGateway:
		message = http.StatusText(code) // the cause may name hosts and tables
	}
	writeJSON(w, code, map[string]string{"error": message})
}

func statusOf(err error) int {
	switch {
	case errors.Is(err, errBadRequest):
		return http.StatusBadRequest
	case errors.Is(err, errNotFound):
		return http.StatusNotFound
	case errors.Is(err, errDeclined):
		return http.StatusPaymentRequired
	case errors.Is(err, resilience.ErrSaturated), errors.Is(err, schedulers.ErrRejected):
		return http.StatusServiceUnavailable
	case errors.Is(err, millrace.ErrTimeout):
		return http.StatusGatewayTimeout
	case errors.Is(err, errGateway):
		return http.StatusBadGateway
	case errors.Is(err, context.Canceled):
		return statusClientLeft
	}
	return http.StatusInternalServerError
}

func writeJSON[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has left
}
