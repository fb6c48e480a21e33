package kafka

import (
	"context"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/internal/fault"
)

// An Option adjusts [Consume].
type Option struct {
	apply func(*settings, fault.Args) fault.Args
}

type settings struct {
	window    int
	onFailure func(context.Context, *Record, error) error
}

// OnFailure is delivery.OnFailure: the handler gets each record that fails in a callback,
// to store as a dead letter. If it returns nil the record is finished.
func OnFailure(handle func(ctx context.Context, r *Record, err error) error) Option {
	return Option{func(s *settings, args fault.Args) fault.Args {
		s.onFailure = handle
		return args.Given("OnFailure", handle != nil)
	}}
}

// Window sets how far the flow may go past the oldest unfinished record of a partition.
// The default is delivery.DefaultWindow records. Beyond that, a partition holds two
// fetches, or 1 MiB if that is more, and is then paused.
func Window(records int) Option {
	return Option{func(s *settings, args fault.Args) fault.Args {
		s.window = records
		return args.AtLeast("Window", records, 1)
	}}
}

func configure(args fault.Args, options []Option) (settings, error) {
	s := settings{window: delivery.DefaultWindow}
	for _, option := range options {
		if option.apply == nil {
			return s, args.That(false, "an option", "the zero Option", "one from this package").Err
		}
		args = option.apply(&s, args)
	}
	return s, args.Err
}
