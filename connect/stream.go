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
)

// source is flux.Create behind a check of the arguments.
func source[T any](check fault.Args, produce func(context.Context, func(T) bool) error) flux.Flux[T] {
	if check.Err != nil {
		return flux.Error[T](check.Err)
	}
	return flux.Create(produce)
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
