package streamtest

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
)

// A Script is a publisher and the steps to take with it. Each method returns a
// longer script and leaves its receiver as it was, so scripts can share a start
// and run many times.
//
// A script fails on the first step that is not met, on a signal that no step
// accounts for, and on a signal that breaks a Reactive Streams rule. If the
// stream is still open after the last step, it is cancelled.
type Script[T any] struct {
	create     func() millrace.Publisher[T]
	settings   settings
	steps      []step[T]
	elements   int64                                                      // how many the steps expect
	instrument func(*run[T], millrace.Publisher[T]) millrace.Publisher[T] // nil unless a step needs it, as it could mask a fault
}

type step[T any] struct {
	want   string
	signal bool // whether the step stands for a signal, in the report
	take   func(*run[T]) (got string, ok bool)
}

type settings struct {
	request int64
	timeout time.Duration
	context func(context.Context) context.Context
}

// An Option changes how a script subscribes or waits.
type Option func(*settings)

// InitialRequest is the demand to signal on subscription; 0 signals none. The
// default is millrace.Unbounded.
func InitialRequest(n int64) Option { return func(s *settings) { s.request = n } }

// Timeout is the virtual time that a step waits for its signal. The default is
// 24 hours.
func Timeout(d time.Duration) Option { return func(s *settings) { s.timeout = d } }

// Context derives the context of the subscription, inside the bubble.
func Context(derive func(context.Context) context.Context) Option {
	return func(s *settings) { s.context = derive }
}

// Create starts a script for publisher.
func Create[T any](publisher millrace.Publisher[T], options ...Option) Script[T] {
	return Defer(func() millrace.Publisher[T] { return publisher }, options...)
}

// Defer starts a script for the publisher that create makes inside the bubble.
func Defer[T any, P millrace.Publisher[T]](create func() P, options ...Option) Script[T] {
	s := Script[T]{
		create:   func() millrace.Publisher[T] { return create() },
		settings: settings{request: millrace.Unbounded, timeout: 24 * time.Hour},
	}
	for _, option := range options {
		option(&s.settings)
	}
	return s
}

func (s Script[T]) with(steps ...step[T]) Script[T] {
	s.steps = slices.Concat(s.steps, steps)
	return s
}

// Verify runs the script and returns the virtual time that its steps took. A
// failure stops the test, and shows the expected and the actual signals side by side.
func (s Script[T]) Verify(t *testing.T) time.Duration {
	t.Helper()
	took, err := s.Check(t)
	if err != nil {
		t.Fatal(err)
	}
	return took
}

// Check is [Script.Verify], but returns the failure.
func (s Script[T]) Check(t *testing.T) (took time.Duration, err error) {
	t.Helper()
	if inBubble() {
		return s.execute(t.Context())
	}
	defer func() {
		// synctest.Test panics over goroutines left blocked, which would hide the failure that left them.
		if err != nil {
			_ = recover()
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		took, err = s.execute(t.Context())
		time.Sleep(time.Hour) // lets idle workers and sleeping callbacks leave
	})
	return took, err
}

func inBubble() (inside bool) {
	defer func() { inside = recover() == nil }()
	synctest.Wait() // panics outside a bubble
	return true
}
