package router

import (
	"fmt"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
)

// A Router is out of turn when it is full, and all that it holds waits in a stage
// that wants an element of a hungry branch first. That element may only be slow, in a
// queue between the two. So the Router reads further before it fails: such a queue
// then fills up, and its branch is no longer hungry.
const (
	stretch      = 4096
	ordinaryRoom = 256 // a branch with more demand may have a queue that stretch does not fill
)

type turns struct {
	asked     bool // the Seats have been asked since an element last left
	stuckFor  time.Duration
	stretched bool
}

// watchTurns looks at the Seats, which send no signal, for as long as the Router is full.
func (r *Router[T, K]) watchTurns() {
	if r.patience.Due() {
		r.checkTurns()
	}
	if !r.patience.Running() {
		r.waitingFor = shortPatience
		r.patience.Start(shortPatience)
	}
}

func (r *Router[T, K]) checkTurns() {
	room, stuck := r.outOfTurn()
	if r.turns.stuckFor += shortPatience; !stuck || !r.turns.asked {
		r.turns.stuckFor = 0
	}
	switch {
	case r.turns.stuckFor > 0 && !r.turns.stretched:
		r.bound += stretch
		r.turns = turns{stretched: true}
		r.Again()
	case r.turns.stuckFor > 0 && room <= ordinaryRoom, r.turns.stuckFor >= longPatience:
		r.Close(fmt.Errorf("%w: %s is stuck: its streams are too far out of step, and its %d places are full of elements that wait "+
			"behind one that wants more; read them with FlatMap in place of FlatMapSequential, a zip or MergeComparing, "+
			"collect each stream, raise Prefetch, or use MapAsyncByKey", millrace.ErrOverflow, r.name, r.bound))
	default:
		r.askSeats()
	}
}

// askSeats leaves the stages below alone under plain backpressure, when no branch is hungry.
func (r *Router[T, K]) askSeats() {
	if r.turns.asked = slices.ContainsFunc(r.branches, (*Branch[T, K]).starves); !r.turns.asked {
		return
	}
	for _, b := range r.branches {
		if b.subscribed {
			b.reader.Seat().Ask()
		}
	}
}

func (b *Branch[T, K]) starves() bool { return b.IsOpen() && b.Hungry() && b.reader.Seat() != nil }

// outOfTurn also returns the greatest demand of a branch that is waited for.
func (r *Router[T, K]) outOfTurn() (room int64, stuck bool) {
	waiting := map[*engine.Core]bool{}
	for _, b := range r.branches {
		if !b.starves() {
			continue
		}
		for seat := b.reader.Seat(); seat.IsFirst(); seat = seat.Below() {
			waiting[seat.Stage()], room = true, max(room, b.guest.Room())
		}
	}
	for _, b := range r.branches {
		if b.subscribed && b.queue.size > 0 && !isParkedIn(waiting, b.reader.Seat()) {
			return 0, false
		}
	}
	return room, true
}

func isParkedIn(stages map[*engine.Core]bool, seat *engine.Seat) bool {
	for ; seat != nil; seat = seat.Below() {
		if seat.IsParked() && stages[seat.Stage()] {
			return true
		}
	}
	return false
}
