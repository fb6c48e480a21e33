package connect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// source is flux.Create behind a check of the arguments, and under its name.
func source[T any](check fault.Args, produce func(context.Context, func(T) bool) error) flux.Flux[T] {
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return flux.From(stages.Produce(check.Name(), produce))
}

// asSource returns parts as the one stage that Explain and the live page show. The parts must
// wait on goroutines of their own, so that no stage below needs to move them.
func asSource[T any](check fault.Args, traits meta.Traits, parts *stream.Plan[T]) flux.Flux[T] {
	stage := meta.Stage{Name: check.Name(), Traits: traits | meta.Opaque}
	return flux.From(stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return parts.Attach(observe.Hidden(sc), down)
	}))
}

func isSkip(err error) bool { return err != nil && errors.Is(err, millrace.ErrSkip) }

// unlessSkip returns the verdict of a handler, for which ErrSkip means the same as nil.
func unlessSkip(err error) error {
	if isSkip(err) {
		return nil
	}
	return err
}

// blame puts the cause of a cancellation in place of the error of the I/O that it
// broke off, such as os.ErrClosed.
func blame(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// configure applies the options of the function called name, and starts the check of its arguments.
func configure[S any, O ~func(*S)](name string, settings S, options []O) (S, fault.Args) {
	if slices.ContainsFunc(options, func(option O) bool { return option == nil }) {
		return settings, fault.Check(name).Given("an option", false)
	}
	for _, option := range options {
		option(&settings)
	}
	return settings, fault.Check(name)
}

// A claim gives a source that can be read only once to its first subscription.
type claim struct {
	mu      sync.Mutex
	taken   bool
	failure error
}

// take fails after its first call. The error keeps the first subscription's
// failure, which a Retry would otherwise hide.
func (c *claim) take() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.failure != nil:
		return fmt.Errorf("%w, which failed: %w", ErrConsumed, c.failure)
	case c.taken:
		return ErrConsumed
	}
	c.taken = true
	return nil
}

func (c *claim) failed(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = err
}
