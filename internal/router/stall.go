package router

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/stream"
)

// A full Router stops reading its source. That is backpressure if somebody is about to read,
// and a stall if all its readers wait for elements that lie further on.
//
// It fails where a stall is certain, and gives up a branch when nobody can subscribe to it.
// Otherwise it waits. Its timers only say when to look, and when to log.
const (
	// stretch is how many more elements it holds once its readers are found out of step.
	stretch = 4096
	// firstLook is how long branches may lack a subscriber before the collector is asked
	// whether anybody still has them. Each look that finds nothing makes it four times as long.
	firstLook = 100 * time.Millisecond
	logAfter  = 5 * time.Second
)

type stall struct {
	look, log   *loop.Timer
	lookAfter   time.Duration
	loggedMoves uint64 // as they were when log was started
	logged      bool
	suspected   bool // observers have been told, and nothing has moved since
	seated      bool // a subscriber reads in order, or in step
	stretched   bool
	collected   bool // the stage below collects the branches, and a look has found that it keeps them
	passesOver  bool // the last look found branches that nobody had, so the next need not wait
	unwatch     func() bool
	errGivenUp  error
}

func (r *Router[T, K]) full() bool { return r.held >= r.bound && !r.drained }

func (r *Router[T, K]) checkStall() {
	// Once no more branches come, one with no subscriber may be all that keeps the Router.
	stranded := r.unclaimed.Len() > 0 && (r.drained || r.outerEnded) && r.listening+r.served == 0
	if stranded {
		r.watchConsumer()
	}
	switch {
	case r.full() && r.giveUpDropped():
		r.Again()
	case r.full() && r.served > 0:
		r.stopLooking()
		r.checkOrder()
	case r.full() || stranded:
		r.checkSubscribers()
	default:
		r.stopLooking()
	}
	if s := &r.stall; s.suspected && (s.loggedMoves != r.moves || !r.full()) {
		s.suspected = false
		observe.Suspect(r.Scope(), "")
	}
	if r.full() && !r.stall.suspected {
		r.logIfLong()
	}
}

// checkSubscribers is for a Router that holds only elements of branches with no subscriber.
func (r *Router[T, K]) checkSubscribers() {
	if r.unclaimed.Len() > 0 && (!r.stall.collected || !r.full()) && !r.lookIfDue() {
		return
	}
	switch {
	case !r.full():
	case r.policy.Step == nil && r.consumer.Slots > 0 && r.tied >= r.consumer.Slots && !r.handedOver():
		r.fail(fmt.Sprintf("all %d slots of the stage below wait for more elements, and those that came are for streams that have no slot; "+
			"raise its concurrency to the number of open streams, close idle groups with IdleTimeout, or use MapAsyncByKey", r.consumer.Slots))
	case r.consumer.Collects && r.unclaimed.Len() > 0 && r.pending.Len() == 0:
		r.stall.collected = true
		r.extend()
	}
}

// handedOver reports whether the stage below has gone past a branch without subscribing to it.
// Whoever has that branch may subscribe at any time, so no stall is certain.
func (r *Router[T, K]) handedOver() bool {
	unclaimed := false
	return r.anyBranch(func(b *Branch[T, K]) bool {
		unclaimed = unclaimed || b.waiting != nil
		return unclaimed && b.tied
	})
}

func (r *Router[T, K]) fail(cause string) {
	r.Close(fmt.Errorf("%w: %s is stuck with %d elements: %s", millrace.ErrOverflow, r.name, r.held, cause))
}

// giveUpDropped gives up the branches that the stage below did not take, and reports whether there were any.
func (r *Router[T, K]) giveUpDropped() (found bool) {
	for b := range each[T, K](&r.unclaimed) {
		if !b.dropped {
			break
		}
		if !b.claimed.Load() {
			b.giveUp()
			found = true
		}
	}
	return found
}

// lookIfDue gives up the branches that nobody has a reference to. It reports whether
// it has looked, and found that there are none.
func (r *Router[T, K]) lookIfDue() (allReachable bool) {
	s := &r.stall
	if s.look == nil {
		s.look, s.lookAfter = r.NewTimer(), firstLook
	}
	if !s.look.Due() && !s.passesOver {
		if !s.look.Running() {
			s.look.Start(s.lookAfter)
		}
		return false
	}
	collected, found := collect(s.passesOver && r.full()), false
	for b := range each[T, K](&r.unclaimed) {
		if b.handle.Value() == nil && !b.claimed.Load() {
			b.giveUp()
			found = true
		}
	}
	if found {
		r.grow()
	} else if collected && !s.passesOver {
		s.lookAfter = 4 * min(s.lookAfter, time.Hour*24*365)
	}
	s.passesOver = found
	s.look.Stop()
	r.Again()
	return collected && !found
}

func (r *Router[T, K]) stopLooking() {
	if r.stall.look != nil {
		r.stall.look.Stop()
	}
}

// nextCollection is the reading of the clock before which no Router starts a collection unasked.
var nextCollection atomic.Int64

// collect runs the garbage collector, and reports whether it did. Unless that is urgent, all
// Routers together keep it busy for at most a twentieth of the time.
func collect(urgent bool) bool {
	began := clock.Now()
	limited := !urgent && pool.CurrentBubble() == 0
	if limited && int64(began) < nextCollection.Load() {
		return false
	}
	runtime.GC()
	if limited {
		nextCollection.Store(int64(began + 20*(clock.Now()-began)))
	}
	return true
}

// grow reports whether the bound has just been stretched.
func (r *Router[T, K]) grow() bool {
	if r.stall.stretched {
		return false
	}
	r.stall.stretched = true
	r.extend()
	return true
}

func (r *Router[T, K]) extend() {
	r.bound = int(min(stream.Plus(int64(r.bound), stretch), math.MaxInt))
	r.Again()
}

// watchConsumer releases the source if the stage that would have subscribed fails. One that
// completes or is cancelled may have passed its streams on.
func (r *Router[T, K]) watchConsumer() {
	below := r.consumer.Scope
	if below == nil || r.stall.unwatch != nil {
		return
	}
	r.stall.unwatch = context.AfterFunc(below, func() {
		if !errors.Is(context.Cause(below), context.Canceled) {
			r.Post(func() { r.conclude(nil) })
		}
	})
}

// checkOrder is for a full Router whose readers may wait for each other.
func (r *Router[T, K]) checkOrder() {
	if !r.stall.seated || !r.anyBranch(func(b *Branch[T, K]) bool { return b.seat != nil && b.starves() }) || r.grow() {
		return
	}
	if r.policy.Step != nil || r.unclaimed.Len() > 0 {
		return
	}
	var starved, parked []*loop.Seat
	for b := range each[T, K](&r.branches) {
		if b.starves() {
			starved = append(starved, b.seat)
		} else if b.subscribed && b.queue.size > 0 {
			parked = append(parked, b.seat)
		}
	}
	moves := r.moves
	loop.WhenStuck(starved, parked, func() {
		r.Post(func() {
			if r.moves == moves && r.Live() {
				r.fail("its streams are too far out of step, and these wait behind one that wants more; read them with FlatMap in place of " +
					"FlatMapSequential, a zip or MergeComparing, collect each stream, raise Prefetch, or use MapAsyncByKey")
			}
		})
	})
}

func (r *Router[T, K]) anyBranch(test func(*Branch[T, K]) bool) bool {
	for b := range each[T, K](&r.branches) {
		if test(b) {
			return true
		}
	}
	return false
}

// logIfLong tells observers that a full Router has stood still, unless its readers are only
// slow. It logs only the first time.
func (r *Router[T, K]) logIfLong() {
	s := &r.stall
	if s.log == nil {
		s.log = r.NewTimer()
	}
	if s.log.Due() && s.loggedMoves == r.moves {
		if cause := r.suspectedCause(); cause != "" {
			observe.Suspect(r.Scope(), fmt.Sprintf("It is full with %d: %s.", r.held, cause))
			if !s.logged {
				slog.WarnContext(r.Scope(), "millrace: "+r.name+" is full and may be stuck", "elements", r.held, "cause", cause)
			}
			s.logged, s.suspected = true, true
		}
	} else if !s.log.Running() {
		s.loggedMoves = r.moves
		s.log.Start(logAfter)
	}
}

func (r *Router[T, K]) suspectedCause() string {
	starving := r.anyBranch((*Branch[T, K]).starves)
	switch {
	case r.served == 0 && r.unclaimed.Len() > 0:
		return "its elements are for streams that were sent, and that nobody has subscribed to yet"
	case starving && r.served == 0 && r.withheld > 0:
		return "its elements are for groups that wait for the work on an earlier group of their key"
	case starving && r.served == 0:
		return "its elements are for streams that wait for a slot below, while the streams in those slots wait for elements"
	case starving:
		return "some of its streams are not being read, while others wait for elements"
	}
	return ""
}
