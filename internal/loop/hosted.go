package loop

import (
	"cmp"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Hosted returns the Plan of a stream that a Loop elsewhere drives, with its
// signals moved to where the chain promises them. Failing such a promise, an
// isolated one gets a goroutine, so that its callbacks cannot hold up that Loop.
// The first Request reaches the host in place, so it misses nothing that follows.
func Hosted[T any](stage meta.Stage, isolated bool, wire func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription) *stream.Plan[T] {
	facts := stage.Derive(0)
	return stream.Wire(stage, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		scheduler := sc.SchedulerBelow(facts)
		if isolated {
			scheduler = cmp.Or(scheduler, pool.Goroutines)
		}
		return AttachHosted(scheduler, sc, down, wire)
	})
}

// AttachHosted is what [Hosted] does for one subscription. Scheduler may be nil.
func AttachHosted[T any](scheduler *pool.Target, sc *scope.Scope, down stream.Receiver[T], wire func(*scope.Scope, stream.Receiver[T]) stream.Subscription) stream.Subscription {
	if scheduler == nil {
		return wire(sc, down)
	}
	h := new(hosted)
	h.Subscription = AttachOn(scheduler, sc, stream.Wire(meta.Stage{Internal: true}, func(inner *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		h.host = wire(inner.Outliving(sc), down) // the boundary ends with this stream, and a router outlives that
		return h.host
	}), down)
	return h
}

type hosted struct {
	stream.Subscription
	host  stream.Subscription
	begun atomic.Bool
}

func (h *hosted) Request(n int64) {
	if !h.begun.Swap(true) {
		h.host.Request(0)
	}
	h.Subscription.Request(n)
}
