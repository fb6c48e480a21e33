package stages

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// NotingCommits returns src, a stage with a deadline of its own. An error for which expired
// reports true also matches ErrInDoubt if a commit had begun, as that of a [Timeout] does.
func NotingCommits[T any](src *stream.Plan[T], expired func(error) bool) *stream.Plan[T] {
	return stream.Wire(meta.Adapter.On(src), func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		w, next := &commitWatch{down: down.Ender, expired: expired}, down.Next
		w.race.Open(sc, w)
		if !src.Is(meta.Single) {
			next = func(v T) bool {
				w.race.ForgetCommits()
				return down.Next(v)
			}
		}
		return src.Attach(&w.race.Above, stream.To(next, w))
	}).WithFacts(src.Facts())
}

// A commitWatch is a Race with no clock.
type commitWatch struct {
	race    scope.Race
	down    scope.Ender
	expired func(error) bool
}

func (w *commitWatch) End(outcome error) {
	if w.expired(outcome) {
		outcome = w.race.Above.InDoubt(outcome)
	}
	defer w.race.Above.Stop(outcome)
	defer w.down.End(outcome)
	w.race.Leave()
}

func (w *commitWatch) Idle() { w.race.StopWaiting() }
