package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/schedulers"
)

// DoFirst calls fn when a subscription starts, before src does.
func DoFirst[T any](src millrace.Publisher[T], fn func()) millrace.Publisher[T] {
	return atStart("DoFirst", src, fn != nil, func(context.Context) { fn() })
}

// DoOnSubscribe is [DoFirst] with the subscription's context.
func DoOnSubscribe[T any](src millrace.Publisher[T], fn func(context.Context)) millrace.Publisher[T] {
	return atStart("DoOnSubscribe", src, fn != nil, fn)
}

func atStart[T any](name string, src millrace.Publisher[T], given bool, fn func(context.Context)) millrace.Publisher[T] {
	if !given {
		return missing[T](name, "fn")
	}
	plan := stream.PlanOf(src)
	return stages.Lazy(meta.Stage{Name: name, Upstream: plan}, func(sc *scope.Scope) (*stream.Plan[T], error) {
		fn(sc)
		return plan, nil
	})
}

// DoOnRequest calls fn with each request, until the demand is unbounded.
func DoOnRequest[T any](src millrace.Publisher[T], fn func(n int64)) millrace.Publisher[T] {
	return listen("DoOnRequest", src, fn != nil, Listener[T]{OnRequest: fn})
}

// DoOnCancel calls fn if the subscription is cancelled before it has ended.
func DoOnCancel[T any](src millrace.Publisher[T], fn func()) millrace.Publisher[T] {
	return listen("DoOnCancel", src, fn != nil, Listener[T]{OnCancel: fn})
}

// DoOnComplete calls fn before it passes on completion.
func DoOnComplete[T any](src millrace.Publisher[T], fn func()) millrace.Publisher[T] {
	return listen("DoOnComplete", src, fn != nil, Listener[T]{OnComplete: fn})
}

// DoOnError calls fn before it passes on an error.
func DoOnError[T any](src millrace.Publisher[T], fn func(error)) millrace.Publisher[T] {
	return listen("DoOnError", src, fn != nil, Listener[T]{OnError: fn})
}

// DoOnTerminate calls fn before it passes on completion or an error.
func DoOnTerminate[T any](src millrace.Publisher[T], fn func()) millrace.Publisher[T] {
	return listen("DoOnTerminate", src, fn != nil, Listener[T]{OnComplete: fn, OnError: func(error) { fn() }})
}

// DoAfterTerminate calls fn after it has passed on completion or an error.
func DoAfterTerminate[T any](src millrace.Publisher[T], fn func()) millrace.Publisher[T] {
	return listen("DoAfterTerminate", src, fn != nil, Listener[T]{AfterTerminate: fn})
}

// DoFinally calls fn after the subscription has ended, however it did.
func DoFinally[T any](src millrace.Publisher[T], fn func(outcome error)) millrace.Publisher[T] {
	return listen("DoFinally", src, fn != nil, Listener[T]{Finally: fn})
}

// DoOnEach calls fn with each element, and with completion or the error.
func DoOnEach[T any](src millrace.Publisher[T], fn func(Signal[T])) millrace.Publisher[T] {
	return listen("DoOnEach", src, fn != nil, Listener[T]{
		OnNext:     func(v T) { fn(signalOfElement(v)) },
		OnComplete: func() { fn(signalOfEnd[T](nil)) },
		OnError:    func(err error) { fn(signalOfEnd[T](err)) },
	})
}

// CancelOn passes a cancellation to src on scheduler.
func CancelOn[T any](src millrace.Publisher[T], scheduler schedulers.Scheduler) millrace.Publisher[T] {
	target := pool.TargetOf(scheduler)
	if target == nil {
		return missing[T]("CancelOn", "scheduler")
	}
	if target.IsNoHop() {
		return src
	}
	return stages.CancelOn(stream.PlanOf(src), target)
}
