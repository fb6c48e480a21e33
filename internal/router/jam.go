package router

import (
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// A Router is jammed when it is full, and all that it holds is for branches with
// no subscriber. No signal says that a subscriber will never come, so it waits: the
// more likely it is that one is on its way, the longer.
const (
	shortPatience  = time.Second
	mediumPatience = 5 * time.Second
	longPatience   = time.Minute
)

// relieve ends a jam, by giving up a branch that was passed over or by failing.
func (r *Router[T, K]) relieve() {
	if r.ordered && r.held >= r.bound && r.served > 0 && !r.drained {
		r.watchTurns()
		return
	}
	// After a Cancel, a branch with no subscriber may be all that keeps the source running.
	stranded := r.outerEnded && r.unclaimed.Len() > 0 && r.open > 0 && r.listening+r.served == 0
	if stranded && r.unwatch == nil {
		r.unwatch = r.Scope().AfterFlatteningFails(func() { r.Post(r.releaseSource) })
	}
	if jammed := r.held >= r.bound && r.served == 0 && !r.drained; !jammed && !stranded {
		r.patience.Stop()
		return
	}
	var oldest *Branch[T, K]
	if front := r.unclaimed.Front(); front != nil {
		oldest, _ = front.Value.(*Branch[T, K])
	}
	wait, fatal := r.diagnose(oldest)
	switch {
	case wait < 0:
		r.patience.Stop()
	case wait > 0 && !r.patience.Due():
		if !r.patience.Running() || wait != r.waitingFor {
			r.waitingFor = wait
			r.patience.Start(wait)
		}
	case fatal:
		r.Close(fmt.Errorf("%w: %s is stuck: its %d places are full of elements for streams that have no subscriber, "+
			"while those that have one wait for more; raise the concurrency below it to the number of open streams, "+
			"or use MapAsyncByKey, which takes any number of keys", millrace.ErrOverflow, r.name, r.bound))
	default:
		r.impatient = r.impatient || wait > 0
		oldest.abandon(r.errAbandoned())
		r.Again()
	}
}

// releaseSource gives up the branches that keep the source running for nobody.
func (r *Router[T, K]) releaseSource() {
	if !r.drained {
		r.conclude(nil)
	}
}

// diagnose returns how long to bear a jam, or -1 if it is only backpressure, and
// whether to fail then or to give up the oldest branch that has no subscriber.
func (r *Router[T, K]) diagnose(oldest *Branch[T, K]) (wait time.Duration, fatal bool) {
	var room int64
	if !r.announcing {
		room = r.outer.room()
	}
	starving, passedOver := r.listening > 0, oldest != nil
	switch {
	case passedOver && (oldest.dropped || r.impatient && r.announcing) && r.held >= r.bound:
		return 0, false
	case passedOver && room == millrace.Unbounded && !r.outerEnded:
		wait = shortPatience
	case passedOver && engine.Flattens(r.down) && room > 0:
		wait = mediumPatience
	case starving:
		return shortPatience, true
	case passedOver && (room > 0 || r.outerEnded):
		wait = longPatience
	default:
		return -1, false
	}
	if r.impatient {
		wait = 0
	}
	return wait, false
}

func (r *Router[T, K]) errAbandoned() error {
	if r.abandoned == nil {
		r.abandoned = fmt.Errorf("%w: %s: this stream found no subscriber in time, and its elements were discarded; "+
			"subscribe sooner or raise Prefetch", millrace.ErrOverflow, r.name)
	}
	return r.abandoned
}
