package delivery

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace/internal/fault"
)

// An Option adjusts [From] or [Committed].
type Option struct {
	onFailure any // an option does not know the type of the messages, so the source checks it
	window    *int
}

// OnFailure lets a flow go on when a callback or an inner stream fails. The handler
// gets the source's original message, of type T, and the error: store them as a dead
// letter. If it returns nil that message counts as finished; its error fails the flow.
//
// It is called at most once for a message, and for each message of a batch that fails.
// It runs where the callback did, so its calls may overlap. It sees no panic, no refusal
// of a guard or a scheduler, and no call that failed after its ctx had ended.
func OnFailure[T any](handle func(ctx context.Context, message T, err error) error) Option {
	return Option{onFailure: handle}
}

// DefaultWindow is the bound of [Committed] without [Window].
const DefaultWindow = 8192

// Window sets how many messages [Committed] may have read and not committed, which is
// also the most that a crash repeats.
func Window(n int) Option { return Option{window: &n} }

type settings[T any] struct {
	onFailure func(context.Context, T, error) error
	window    *int
}

func configure[T any](args fault.Args, options []Option) (s settings[T], err error) {
	for _, option := range options {
		switch {
		case option.window != nil:
			s.window = option.window
		case option.onFailure != nil:
			var fits bool
			s.onFailure, fits = option.onFailure.(func(context.Context, T, error) error)
			args = args.That(fits, "OnFailure", fmt.Sprintf("%T", option.onFailure), fmt.Sprintf("%T", s.onFailure)).
				Given("OnFailure", s.onFailure != nil)
		default:
			args = args.That(false, "an option", "the zero Option", "one from this package")
		}
	}
	return s, args.Err
}
