package engine

import (
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// once is the state of a source that acts at most one time: whoever claims it
// sends the end.
type once struct {
	claimed atomic.Bool
	down    Ender
}

func (o *once) claim[_ lazy]() bool { return o.claimed.CompareAndSwap(false, true) }

func (o *once) Request(int64) {}

func (o *once) Cancel() {
	if o.claim() {
		o.down.End(ErrCancelled)
	}
}

// Never returns the Plan of a stream that sends nothing.
func Never[T any]() *Plan[T] {
	return Wire(Stage{Name: "Never", Traits: Single | Detached}, func(_ *Scope, down Sink[T]) Subscription {
		return &once{down: down.Ender}
	})
}

// Ended returns the Plan of a stream that ends at once: with err or, if that is nil, complete.
func Ended[T any](err error) *Plan[T] {
	stage := Stage{Name: "Error", Traits: Single | Inline}
	if err == nil {
		stage.Name = "Empty"
	}
	return Wire(stage, func(_ *Scope, down Sink[T]) Subscription {
		return &ended{once{down: down.Ender}, err}
	})
}

type ended struct {
	once
	err error
}

func (e *ended) Request(int64) {
	if e.claim() {
		e.down.End(e.err)
	}
}

// errUnwound stands in for the outcome while a call that may not return is made.
var errUnwound error = unwound{}

type unwound struct{}

func (unwound) Error() string { return "millrace: a callback did not return" }

// finish, when deferred, ends down with the outcome or with the panic in flight.
func finish(down Ender, outcome *error) {
	if _, ok := (*outcome).(unwound); ok { //nolint:errorlint // it is never wrapped
		*outcome = fault.Panic(recover())
	}
	down.End(*outcome)
}
