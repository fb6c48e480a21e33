package tck

import (
	"cmp"
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// An Option describes the implementation under test, or how to wait for it.
type Option func(*config)

type config struct {
	minElements, maxElements int64
	maxRecursion             int64
	endless                  bool
	unicast, hot, unordered  bool
	rejectsNil, concurrent   bool
	strict, realTime         bool
	timeout, quiet           time.Duration
	stall                    time.Duration // real time after which a check is given up
	failing                  func(*trial) failure
	skips                    map[string]string
}

func newConfig(options []Option) (config, error) {
	c := config{maxElements: millrace.Unbounded, maxRecursion: 1, skips: map[string]string{}}
	for _, option := range options {
		option(&c)
	}
	if c.realTime {
		c.timeout, c.quiet = cmp.Or(c.timeout, 5*time.Second), cmp.Or(c.quiet, 50*time.Millisecond)
	} else {
		c.timeout, c.quiet = cmp.Or(c.timeout, 5*time.Minute), cmp.Or(c.quiet, time.Second)
	}
	c.stall = cmp.Or(c.stall, 30*time.Second)
	return c, c.validate()
}

func (c config) validate() error {
	switch {
	case c.minElements < 0 || c.maxElements < c.minElements:
		return fmt.Errorf("%w: tck: MinElements(%d) with MaxElements(%d)", millrace.ErrInvalidArgument, c.minElements, c.maxElements)
	case c.maxRecursion < 1:
		return fmt.Errorf("%w: tck: MaxRecursion(%d)", millrace.ErrInvalidArgument, c.maxRecursion)
	case c.timeout < 0 || c.quiet < 0:
		return fmt.Errorf("%w: tck: Timeout(%v) with Quiet(%v)", millrace.ErrInvalidArgument, c.timeout, c.quiet)
	}
	return nil
}

// MaxElements is the longest stream that the factory can make: 1 for a Mono.
// Checks use a shorter stream where one serves, and are skipped otherwise. None
// asks for more than 1000 elements.
func MaxElements(n int64) Option { return func(c *config) { c.maxElements = n } }

// MinElements is the shortest stream that the factory can make: 1 for a count.
func MinElements(n int64) Option { return func(c *config) { c.minElements = n } }

// Endless declares a publisher that never completes. It has at least the
// elements that the factory was asked for.
func Endless() Option { return func(c *config) { c.endless = true } }

// Failing supplies a publisher that ends with an error, at once or after some
// elements. Without it the checks on errors are skipped.
func Failing[T any, P millrace.Publisher[T]](create func() P) Option {
	return func(c *config) {
		c.failing = func(t *trial) failure { return subscribe[T](t, create(), nil) }
	}
}

// Unicast declares a publisher or processor that serves only one subscriber.
func Unicast() Option { return func(c *config) { c.unicast = true } }

// Hot declares a publisher whose subscribers may see different elements.
func Hot() Option { return func(c *config) { c.hot = true } }

// Unordered declares a publisher whose subscribers see the same elements, but
// not always in the same order.
func Unordered() Option { return func(c *config) { c.unordered = true } }

// MaxRecursion is how deep OnNext may nest through Request (rule 3.3). The
// default is 1: no nesting.
func MaxRecursion(depth int64) Option { return func(c *config) { c.maxRecursion = depth } }

// RejectsNil declares a subscriber that panics on a nil element, as rule 2.13
// asks of Java. In Go nil is an element like any other, so the default is not
// to check.
func RejectsNil() Option { return func(c *config) { c.rejectsNil = true } }

// ConcurrentCalls declares a publisher whose subscriptions take calls that overlap,
// as all of Millrace's do. Without it the kit makes one call at a time (rule 2.7).
func ConcurrentCalls() Option { return func(c *config) { c.concurrent = true } }

// Strict fails an optional check that is not met, and a check that leaves
// goroutines blocked in its bubble.
func Strict() Option { return func(c *config) { c.strict = true } }

// Skip leaves out the checks of one rule, such as "3.13", or one check by its
// full name. The reason shows in the test's output.
func Skip(rule, reason string) Option { return func(c *config) { c.skips[rule] = reason } }

// RealTime runs the checks outside a synctest bubble.
func RealTime() Option { return func(c *config) { c.realTime = true } }

// Timeout is how long to wait for a signal, or for a call to return. The
// default is 5 minutes of virtual time, or 5 seconds with [RealTime].
func Timeout(d time.Duration) Option { return func(c *config) { c.timeout = d } }

// Quiet is how long to watch when nothing should happen. The default is 1
// second of virtual time, or 50 milliseconds with [RealTime].
func Quiet(d time.Duration) Option { return func(c *config) { c.quiet = d } }
