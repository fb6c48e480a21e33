package flux

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/operators"
)

// A Group is the stream of the elements that have one key. It takes one subscriber.
type Group[K comparable, T any] struct {
	Flux[T]
	Key K
}

func newGroup[K comparable, T any, G Group[K, T]](key K, elements millrace.Publisher[T]) G {
	return G(Group[K, T]{From(elements), key})
}

// GroupBy sends a [Group] for each key, at its first element.
//
//	source   -a1-b1-a2-b2-|
//	group a   a1----a2----|
//	group b      b1----b2-|
//
// A group stays open until the source ends, its subscriber cancels, or its [IdleTimeout]
// passes. So a FlatMap below needs a concurrency of at least the number of open groups. If
// the keys have no bound, use IdleTimeout or [Flux.MapAsyncByKey].
//
// When a subscriber cancels after it has had an element, those still queued for it start a
// new group with the same key. A group that nobody can subscribe to any more, such as one
// that a Filter dropped, has its elements discarded. An error reaches every group, ahead of
// its queue. Cancelling the stream of groups stops new ones; the source runs on for the others.
//
// It holds up to 256 elements, or [Prefetch], over all groups. That grows once, by 4,096, if
// groups are read in step, as by a zip, or are left unread. When it is full, the source waits.
// If it is certain that no reader can go on, it fails with millrace.ErrOverflow. If it only
// looks that way for 5 seconds, it logs the likely cause and goes on waiting. Below it,
// ToSlice and CollectList collect the groups with all their elements, to be read later.
func (f Flux[T]) GroupBy[K comparable, G Group[K, T]](key func(T) K, options ...Option) Flux[G] {
	return From(operators.GroupBy(f, key, newGroup[K, T, G], options...))
}

// IdleTimeout makes [Flux.GroupBy] complete a group that has had no element for d, once
// its queue has been read. That frees its slot in a FlatMap. A later element starts a new group,
// which is sent once the FlatMap or MapAsync below has finished with the old one. So a key keeps its order.
func IdleTimeout(d time.Duration) Option { return operators.IdleTimeout(d) }
