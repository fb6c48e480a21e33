package operators

import (
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/rule"
)

const (
	// hopPrefetch is the queue between two goroutines, long enough to spread the cost of a wake-up.
	hopPrefetch = 256
	// innerPrefetch is the queue of each of several upstreams.
	innerPrefetch = 32
)

// An Option adjusts an operator. Each operator's doc names those it takes; any
// other fails the stream with ErrInvalidArgument.
type Option = rule.Option

// Prefetch sets how many elements an operator requests ahead from each upstream.
func Prefetch(n int) Option {
	return rule.NewOption("Prefetch", func(s rule.Settings, args fault.Args) (rule.Settings, fault.Args) {
		s.Prefetch = n
		return s, args.AtLeast("Prefetch", n, 1)
	})
}

// DelayErrors lets the other streams finish when one fails. The errors are
// joined, and sent at the end.
func DelayErrors() Option {
	return rule.NewOption("DelayErrors", func(s rule.Settings, args fault.Args) (rule.Settings, fault.Args) {
		s.DelayErrors = true
		return s, args
	})
}

// IdleTimeout makes [GroupBy] complete a group that has had no element for d.
func IdleTimeout(d time.Duration) Option {
	return rule.NewOption("IdleTimeout", func(s rule.Settings, args fault.Args) (rule.Settings, fault.Args) {
		s.IdleTimeout = d
		return s, args.Positive("IdleTimeout", d)
	})
}
