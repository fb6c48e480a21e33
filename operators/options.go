package operators

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-go/millrace/internal/fault"
)

const (
	// hopPrefetch is the queue between two goroutines, long enough to spread the cost of a wake-up.
	hopPrefetch = 256
	// innerPrefetch is the queue of each of several upstreams.
	innerPrefetch = 32
)

// An Option adjusts an operator. Each operator's doc names those it takes; any
// other fails the stream with ErrInvalidArgument.
type Option struct {
	name  string
	apply func(*settings)
}

type settings struct {
	prefetch    int
	delayErrors bool
}

// Prefetch sets how many elements an operator requests ahead from each upstream.
func Prefetch(n int) Option { return Option{"Prefetch", func(s *settings) { s.prefetch = n }} }

// DelayErrors lets the other streams finish when one fails. The errors are
// joined, and sent at the end.
func DelayErrors() Option { return Option{"DelayErrors", func(s *settings) { s.delayErrors = true }} }

// configure applies the options, each of which must be among those allowed.
func configure(args fault.Args, prefetch int, options []Option, allowed ...string) (settings, error) {
	if len(options) == 0 {
		return settings{prefetch: prefetch}, args.Err
	}
	s := settings{prefetch: prefetch}
	for _, option := range options {
		if !slices.Contains(allowed, option.name) {
			return s, args.That(false, "an option", strconv.Quote(option.name), "one of "+strings.Join(allowed, ", ")).Err
		}
		option.apply(&s)
	}
	return s, args.AtLeast("Prefetch", s.prefetch, 1).Err
}
