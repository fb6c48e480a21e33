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
// A group stays open until the source ends or its subscriber cancels; then a later
// element starts a new one. So a FlatMap below needs a slot for every key. For keys
// without number, use [Flux.MapAsyncByKey].
//
// It holds up to 256 elements, or [Prefetch], over all groups. An error reaches every
// group, ahead of those. Cancelling the outer stream stops new groups, and the source
// runs on for the open ones.
//
// If it is full and all that it holds is for groups with no subscriber, it does not hang:
//
//   - If they wait for a slot below that open groups occupy, it fails after a second
//     with millrace.ErrOverflow.
//   - If they have been passed over, it gives them up: at once after a Filter, after a
//     second in a ForEach or a fold, after five in a FlatMap, and after a minute if
//     they may still be in a queue. Their elements are discarded, and a subscriber
//     that comes after all gets millrace.ErrOverflow.
//
// It can also fill up with groups that wait for another one, below FlatMapSequential,
// a zip or MergeComparing. After a few seconds it then makes room for 4,096 more
// elements, once. If those fill up too, it fails with millrace.ErrOverflow: after a
// few seconds, or a minute if the awaited group has demand for over 256 elements.
// Groups that are folded, as by CollectList, never wait.
//
// When the whole subscription ends, or a FlatMap below fails, the groups without
// a subscriber are given up too, except for complete ones if there is no DoOnDiscard.
func (f Flux[T]) GroupBy[K comparable, G Group[K, T]](key func(T) K, options ...Option) Flux[G] {
	return From(operators.GroupBy(f, key, newGroup[K, T, G], options...))
}

// IdleTimeout makes [Flux.GroupBy] complete a group that has been read to its end and has had
// no element for d. That frees its slot below, and a later element starts a new group.
func IdleTimeout(d time.Duration) Option { return operators.IdleTimeout(d) }
