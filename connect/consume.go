package connect

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/stream"
)

// consume is ForEach for a put that is free to block: it holds up no scheduler and no producer
// of a sink. An element for which put fails is discarded.
func consume[T any](ctx context.Context, src millrace.Publisher[T], put func(T) error) error {
	plan := stream.PlanOf(src)
	putOrDiscard := func(element T) error {
		err := put(element)
		if err != nil {
			stream.DiscardAtEnd(plan, element, discardReason(ctx, err))
		}
		return unlessSkip(err)
	}
	if plan.Facts().LetsConsumerBlock() {
		return consumeInPlace(ctx, plan, putOrDiscard)
	}
	for element, err := range stream.Seq(ctx, plan) {
		if err == nil {
			err = putOrDiscard(element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// consumeInPlace calls put where src sends, which spares each element a request and a change of
// goroutine. A panic or a Goexit in put is still the caller's.
func consumeInPlace[T any](ctx context.Context, src *stream.Plan[T], put func(T) error) error {
	putting := false
	err := stream.ForEach(ctx, src, func(element T) error {
		putting = true
		err := put(element)
		putting = false
		return err
	})
	if panicked, ok := errors.AsType[*millrace.PanicError](err); ok && putting {
		fault.Raise(panicked)
	}
	return err
}

func discardReason(ctx context.Context, err error) millrace.DiscardReason {
	switch {
	case isSkip(err):
		return millrace.DiscardSkipped
	case ctx.Err() != nil:
		return millrace.DiscardCancelled
	}
	return millrace.DiscardFailed
}
