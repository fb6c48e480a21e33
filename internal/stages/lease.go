package stages

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// Using runs acquire, which may be nil, and then the stream of use, under a [single.Lease].
// With an acquire it is a UsingWhen, whose release commits if it is told nil.
func Using[T any](acquire *stream.Plan[T], use func() *stream.Plan[T], releaser single.Releaser) *stream.Plan[T] {
	return stream.Wire(meta.Stage{Name: "Lease", Internal: true}, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		l := &leased{down: down.Ender}
		above := l.lease.Open(sc, releaser, acquire != nil, l)
		body := Lazy(meta.Stage{Name: "Use"}, func(*scope.Scope) (*stream.Plan[T], error) {
			plan := use()
			l.lease.SetBody(plan.Facts())
			return plan, nil
		})
		if acquire != nil {
			body = InOrder(meta.Stage{Name: "Acquire", Upstream: acquire, Others: []meta.Node{body}}, acquire, body)
		}
		return body.Attach(above, stream.To(down.Next, l))
	})
}

// leased takes the end of a Flux through its Lease.
type leased struct {
	lease   single.Lease
	down    scope.Ender
	outcome error
}

func (l *leased) End(outcome error) { single.Drive(l.lease.End(outcome), single.Worker{}) }

func (l *leased) Resume(_ struct{}, outcome error) single.Step {
	l.outcome = outcome
	return l
}

func (l *leased) Run(single.Worker) single.Step {
	l.down.End(l.outcome)
	return nil
}

// Fail is reached by a Goexit, which the stages below have dealt with.
func (*leased) Fail(error) single.Step { return nil }
