package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/resilience"
)

var errBadRequest = errors.New("a request needs a tenant and a prompt")

// A failure is what a client is told of an error, whose own text may name the upstream.
type failure struct {
	status     int
	code       codes.Code
	text       string
	retryAfter time.Duration
}

func failureOf(err error) failure {
	switch {
	case errors.Is(err, errBadRequest):
		return failure{http.StatusBadRequest, codes.InvalidArgument, errBadRequest.Error(), 0}
	case errors.Is(err, resilience.ErrSaturated):
		return failure{http.StatusTooManyRequests, codes.ResourceExhausted, "the tenant has too many answers under way", time.Second}
	case errors.Is(err, millrace.ErrTimeout), errors.Is(err, context.DeadlineExceeded):
		return failure{http.StatusGatewayTimeout, codes.DeadlineExceeded, "the answer took too long", 0}
	}
	if refusal, ok := errors.AsType[*connect.StatusError](err); ok {
		if wait, asked := refusal.RetryAfter(); asked {
			return failure{http.StatusServiceUnavailable, codes.Unavailable, "the upstream is busy", wait}
		}
	}
	return failure{http.StatusBadGateway, codes.Unavailable, "the upstream failed", 0}
}

// logFailure leaves out a client that has left, which is no fault.
func logFailure(ctx context.Context, tenant string, err error) {
	if err != nil && ctx.Err() == nil {
		slog.WarnContext(ctx, "no whole answer", "tenant", tenant, "error", err)
	}
}
