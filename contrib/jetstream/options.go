package jetstream

import (
	"context"
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// An Option adjusts [Consume].
type Option struct{ apply func(*settings) error }

type settings struct {
	maxFetch                int
	redeliverAfter, maxHold time.Duration // 0 unless they were given
	onFailure               func(context.Context, *Message, error) error
}

// MaxFetch caps the messages that are fetched and not yet in the flow, however high its
// demand. Those that the flow keeps to try again count too. The default is 512, and more
// than 65,536 counts as that.
func MaxFetch(n int) Option {
	return Option{func(s *settings) error {
		s.maxFetch = n
		return positive("MaxFetch", n)
	}}
}

// OnFailure sets the handler of dead letters, in place of the log. It gets each message
// that fails on the last delivery that the consumer's MaxDeliver allows, on its 20th if
// there is no such limit, or with [ErrPermanent]. If it returns nil the message is done with.
// Its calls may overlap.
//
// Its error fails the flow, and the message comes again. But a message that has no delivery
// left is kept and tried again, while the flow goes on. If the handler still does not take it
// when the flow ends, the flow's error gives its sequence, by which it can be read from the stream.
//
// It also gets, with delivery.ErrUnfinished, a message that has used up its deliveries
// without failing: because flows ended, or processes were killed, while they held it.
// Once the flow's ctx has ended, each such call has the default timeout of the JetStream.
// If one runs out, the ctx of the rest has ended too. What the handler refuses is logged.
func OnFailure(handle func(ctx context.Context, m *Message, err error) error) Option {
	return Option{func(s *settings) error {
		if handle == nil {
			return invalid("OnFailure needs a handler, and got nil")
		}
		s.onFailure = handle
		return nil
	}}
}

// RedeliverAfter sets how long a message waits after its first failure. The delay doubles
// with each delivery, up to 5 minutes. The default is the consumer's BackOff if it has
// one, and otherwise a second.
func RedeliverAfter(delay time.Duration) Option {
	return Option{func(s *settings) error {
		s.redeliverAfter = delay
		return positive("RedeliverAfter", delay)
	}}
}

// MaxHold sets how long a message may stay in the flow before it is taken for
// stuck, and handed back to the server. By default there is no limit.
func MaxHold(limit time.Duration) Option {
	return Option{func(s *settings) error {
		s.maxHold = limit
		return positive("MaxHold", limit)
	}}
}

func settingsOf(options []Option) (settings, error) {
	s := settings{maxFetch: 512}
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
