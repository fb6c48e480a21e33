package jetstream

import (
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// An Option adjusts [Consume].
type Option struct{ apply func(*settings) error }

type settings struct {
	maxFetch                int
	redeliverAfter, maxHold time.Duration
}

// MaxFetch caps the messages that are fetched and not yet in the pipeline, however
// high its demand. The default is 512, and more than 65,536 counts as that.
func MaxFetch(n int) Option {
	return Option{func(s *settings) error {
		s.maxFetch = n
		return positive("MaxFetch", n)
	}}
}

// RedeliverAfter sets how long after its discard a message is handed back to the
// server. The default is a second.
func RedeliverAfter(delay time.Duration) Option {
	return Option{func(s *settings) error {
		s.redeliverAfter = delay
		return positive("RedeliverAfter", delay)
	}}
}

// MaxHold sets how long a message may stay in the pipeline before it is taken for
// stuck, and handed back to the server. The default is an hour.
func MaxHold(limit time.Duration) Option {
	return Option{func(s *settings) error {
		s.maxHold = limit
		return positive("MaxHold", limit)
	}}
}

func settingsOf(options []Option) (settings, error) {
	s := settings{maxFetch: 512, redeliverAfter: time.Second, maxHold: time.Hour}
	for _, option := range options {
		if option.apply == nil {
			return s, invalid("Consume got the zero Option")
		}
		if err := option.apply(&s); err != nil {
			return s, err
		}
	}
	return s, nil
}

func positive[N int | time.Duration](name string, value N) error {
	if value > 0 {
		return nil
	}
	return invalid("%s is %v, and must be above 0", name, value)
}

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: jetstream: %s", millrace.ErrInvalidArgument, fmt.Sprintf(format, args...))
}
