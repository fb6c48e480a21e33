package connect

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// source is flux.Create behind a check of the arguments.
func source[T any](check fault.Args, produce func(context.Context, func(T) bool) error) flux.Flux[T] {
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return flux.Create(produce)
}

// listener is source for one that may be silent for any length of time. As
// flux.FromChan does, it waits on a goroutine of its own, or it would hold up its
// siblings in a Merge.
func listener[T any](check fault.Args, produce func(context.Context, func(T) bool) error) flux.Flux[T] {
	return flux.From(engine.Rehome(engine.Detach(engine.PlanOf(source(check, produce)))))
}

// blame puts the cause of a cancellation in place of the error of the I/O that it
// broke off, such as os.ErrClosed.
func blame(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// consume is ForEach on the caller's goroutine, where put is free to block.
func consume[T any](ctx context.Context, src millrace.Publisher[T], put func(T) error) error {
	for element, err := range flux.From(src).Seq(ctx) {
		if err == nil {
			err = put(element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func configure[S any, O ~func(*S)](settings S, options []O) S {
	for _, option := range options {
		option(&settings)
	}
	return settings
}
