package otel

import (
	"context"
	"errors"
	"sync/atomic"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.45.0"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/resilience"
	"github.com/millrace-go/millrace/schedulers"
)

// The values of millrace.outcome.
const (
	completed = "completed"
	skipped   = "skipped"
	cancelled = "cancelled"
	failed    = "failed"
)

// A lastTimeout is the latest timeout that a call of one subscription failed with on
// its own. The calls that are cancelled because of it have not timed out.
type lastTimeout struct{ atomic.Pointer[error] }

type lastTimeoutKey struct{}

// lastTimeoutOf allows for a ContextWrite that has dropped the subscription's values.
func lastTimeoutOf(ctx context.Context) *lastTimeout {
	if last, ok := ctx.Value(lastTimeoutKey{}).(*lastTimeout); ok {
		return last
	}
	return new(lastTimeout)
}

// judge returns how work under ctx that ended with err came out and, if it failed, with what.
func (last *lastTimeout) judge(ctx context.Context, err error) (outcome string, failure error) {
	cause := context.Cause(ctx)
	// Any error may be an answer to the end of ctx: drivers such as gRPC have their own for that.
	interrupted := (cause != nil || errors.Is(err, context.Canceled)) && !errors.As(err, new(*millrace.PanicError))
	switch own := last.Load(); {
	case err == nil:
		return completed, nil
	case !interrupted:
		if isTimeout(err) {
			last.Store(&err)
		}
		return failed, err
	case isTimeout(cause) && (own == nil || !errors.Is(cause, *own)):
		return failed, cause
	}
	return cancelled, nil
}

func isTimeout(err error) bool {
	return errors.Is(err, millrace.ErrTimeout) || errors.Is(err, context.DeadlineExceeded)
}

// errorTypes names the errors whose Go type says nothing.
var errorTypes = []struct {
	err  error
	name string
}{
	{millrace.ErrTimeout, "timeout"},
	{context.DeadlineExceeded, "timeout"},
	{millrace.ErrOverflow, "overflow"},
	{millrace.ErrEmpty, "empty"},
	{millrace.ErrInvalidArgument, "invalid_argument"},
	{millrace.ErrInvalidRequest, "invalid_request"},
	{schedulers.ErrRejected, "rejected"},
	{resilience.ErrSaturated, "saturated"},
	{resilience.ErrOpen, "circuit_open"},
}

func errorType(err error) attribute.KeyValue {
	if errors.As(err, new(*millrace.PanicError)) {
		return semconv.ErrorTypeKey.String("panic")
	}
	for _, known := range errorTypes {
		if errors.Is(err, known.err) {
			return semconv.ErrorTypeKey.String(known.name)
		}
	}
	for placed := new(millrace.StageError); errors.As(err, &placed); {
		err = placed.Err
	}
	return semconv.ErrorType(err)
}
