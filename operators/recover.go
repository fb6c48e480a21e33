package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Retry subscribes to src again when it fails, up to retries times. Then the
// last error is passed on as it is.
func Retry[T any](src millrace.Publisher[T], retries int) millrace.Publisher[T] {
	if err := fault.Check("Retry").AtLeast("retries", retries, 0).Err; err != nil {
		return Error[T](err)
	}
	return stages.Retry[rule.Times]("Retry", stream.PlanOf(src), rule.Times(retries))
}

// OnErrorResume goes on with the stream that fn makes from the error of src.
func OnErrorResume[T any, P millrace.Publisher[T]](src millrace.Publisher[T], fn func(error) P) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("OnErrorResume", "fn")
	}
	return resume("OnErrorResume", src, func(err error) *stream.Plan[T] { return stream.PlanOf(fn(err)) })
}

// OnErrorReturn sends fallback, and completes, in place of the error of src.
func OnErrorReturn[T any](src millrace.Publisher[T], fallback T) millrace.Publisher[T] {
	return resume("OnErrorReturn", src, func(error) *stream.Plan[T] { return stream.Just(fallback) })
}

func resume[T any](name string, src millrace.Publisher[T], fallback func(error) *stream.Plan[T]) millrace.Publisher[T] {
	return stages.Resume(name, stream.PlanOf(src), func(err error) (*stream.Plan[T], error) { return fallback(err), nil })
}
