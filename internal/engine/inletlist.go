package engine

import "github.com/millrace-go/millrace"

// listStreak is how many elements of a list an Inlet hands out before the Core
// looks at its other events.
const listStreak = 256

// attach is plan.Attach, but a list on a scheduler hands over whole runs: no
// callback can come between its elements, so none is held back by waiting for the rest.
func (in *Inlet[T]) attach[_ lazy](plan *Plan[T], scope *Scope, sink Sink[T]) Subscription {
	if hop, ok := plan.op.(*hopPlan[T]); ok && !in.single {
		if elements, ok := listOf(hop.src, scope); ok {
			plan = SubscribeOn(Wire(Stage{Traits: Inline}, func(scope *Scope, down Sink[T]) Subscription {
				return attachList(scope, down, elements.size(), func(start, end int, out *Outlet[T]) int {
					for at := start; at < end; {
						room := in.queue.Reserve(end - at)
						elements.copyTo(room, at)
						at += len(room)
					}
					out.demand.sent += int64(end - start)
					in.arrived(!in.hops && in.core.gate.enter())
					return end
				})
			}), hop.target)
		}
	}
	return plan.Attach(scope, sink)
}

// Leeway returns how many elements may be requested ahead of need with nobody able to tell.
func (in *Inlet[T]) Leeway[_ lazy]() int64 {
	if in.list == nil {
		return 0
	}
	return listStreak / 2
}

// skipInList moves on within a list, which needs no refill before it has run out.
func (in *Inlet[T]) skipInList[_ lazy]() bool {
	if in.list == nil || in.ready == 1 {
		return false
	}
	if in.at, in.ready = in.at+1, in.ready-1; in.expected != millrace.Unbounded {
		in.expected--
	}
	return true
}

func (in *Inlet[T]) grant(n int64) bool {
	if in.list == nil || in.ended {
		return in.list != nil
	}
	in.credit = Plus(in.credit, n)
	size := in.list.size()
	granted := int(min(in.credit, int64(size-in.listed), int64(listStreak-in.streak)))
	in.credit -= int64(granted)
	in.core.again = in.core.again || granted > 0 // no signal announces them
	in.listed, in.ready, in.streak = in.listed+granted, in.ready+granted, in.streak+granted
	if in.ended = in.listed == size; in.ended {
		in.retire()
	} else if in.credit > 0 && in.arrival.raise() {
		if in.core.started {
			in.core.gate.post(&in.arrival.event)
		} else {
			in.arrival.next, in.core.gate.backlog = in.core.gate.backlog, &in.arrival.event
		}
	}
	return true
}
