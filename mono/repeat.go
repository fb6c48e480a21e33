package mono

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// A Round is one finished subscription to the upstream of [Mono.RetryWhen] or
// [Mono.RepeatWhenEmpty]. It is flux.Round.
type Round = operators.Round

// RetryWhen lets a stream decide when to retry, under the rules of
// flux.Flux.RetryWhen. To chain operators on rounds, start with flux.From.
func (m Mono[T]) RetryWhen[U any](companion func(rounds millrace.Publisher[Round]) millrace.Publisher[U]) Mono[T] {
	return wrap(operators.RetryWhen(m.plan(), companion))
}

// RepeatWhenEmpty polls: it is [Mono.RetryWhen] for the rounds that end with no
// value. When companion has completed, the next such round leaves it empty.
func (m Mono[T]) RepeatWhenEmpty[U any](companion func(rounds millrace.Publisher[Round]) millrace.Publisher[U]) Mono[T] {
	return wrap(operators.RepeatWhenEmpty(m.plan(), companion))
}
