package operators

import (
	"errors"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Timeout fails with ErrTimeout when src leaves demand unmet for limit.
func Timeout[T any](src millrace.Publisher[T], limit time.Duration) millrace.Publisher[T] {
	return timeout("Timeout", src, stages.EachElement, limit)
}

// TimeoutFirst is [Timeout] for the first element only.
func TimeoutFirst[T any](src millrace.Publisher[T], limit time.Duration) millrace.Publisher[T] {
	return timeout("TimeoutFirst", src, stages.FirstElement, limit)
}

// TimeoutTotal fails with ErrTimeout when src has not ended within limit of the first request.
func TimeoutTotal[T any](src millrace.Publisher[T], limit time.Duration) millrace.Publisher[T] {
	return timeout("TimeoutTotal", src, stages.WholeStream, limit)
}

func timeout[T any](name string, src millrace.Publisher[T], span stages.Span, limit time.Duration) millrace.Publisher[T] {
	if err := fault.Check(name).Positive("limit", limit).Err; err != nil {
		return Error[T](err)
	}
	timed, _ := stages.Timeout(stream.PlanOf(src), span, limit)
	return timed
}

// TimeoutOr is [Timeout] that goes on with fallback when its own limit runs out.
func TimeoutOr[T any](src millrace.Publisher[T], limit time.Duration, fallback millrace.Publisher[T]) millrace.Publisher[T] {
	if err := fault.Check("TimeoutOr").Positive("limit", limit).NotNil("fallback", fallback).Err; err != nil {
		return Error[T](err)
	}
	timed, expiry := stages.Timeout(stream.PlanOf(src), stages.EachElement, limit)
	next := stream.PlanOf(fallback)
	return stages.Resume("TimeoutOr", timed, func(err error) (*stream.Plan[T], error) {
		if errors.Is(err, expiry) && !rule.IsFinal(err) {
			return next, nil
		}
		return nil, err
	})
}
