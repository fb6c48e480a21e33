package flux

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// Repeat subscribes to the upstream again each time it completes, up to repeats
// times. For no limit, pass math.MaxInt.
func (f Flux[T]) Repeat[_ lazy](repeats int) Flux[T] { return From(operators.Repeat(f, repeats)) }

// A Round is one finished subscription to the upstream of [Flux.RetryWhen] or
// [Flux.RepeatWhen]: its Index from 0, how many Elements it had, and its Err.
type Round = operators.Round

// RetryWhen lets a stream decide when to retry. Companion is called for each
// subscription, with the rounds that fail, and must answer each of them:
//
//   - with an element, to subscribe to the upstream again;
//   - with an error, to fail with that;
//   - by completing, to fail with the round's own error.
//
// So rounds.Take(3) retries three times, and rounds.Filter(fn) retries while fn accepts: rounds
// completes when one is dropped. Rounds takes one subscriber. RetryWhen requests only what is
// wanted, up to 256 at a time.
func (f Flux[T]) RetryWhen[U any, P millrace.Publisher[U]](companion func(rounds Flux[Round]) P) Flux[T] {
	return From(operators.RetryWhen(f, overRounds[U](companion)))
}

// RepeatWhen is [Flux.RetryWhen] for the rounds that complete. When companion has
// completed, so does the stream, at the end of the current round.
func (f Flux[T]) RepeatWhen[U any, P millrace.Publisher[U]](companion func(rounds Flux[Round]) P) Flux[T] {
	return From(operators.RepeatWhen(f, overRounds[U](companion)))
}

func overRounds[U any, P millrace.Publisher[U]](companion func(Flux[Round]) P) func(millrace.Publisher[Round]) millrace.Publisher[U] {
	if companion == nil {
		return nil
	}
	return func(rounds millrace.Publisher[Round]) millrace.Publisher[U] { return companion(From(rounds)) }
}
