package queue

import "sync/atomic"

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

const (
	firstChunk   = 2
	largestChunk = 128
)

// An SPSC is a queue between one producer and one consumer.
//
// The producer calls Put and then Publish, its only atomic write. The consumer
// calls Poll once for a whole run of elements, and reads them with no atomics.
// The queue has no bound of its own: demand is what bounds it.
type SPSC[T any] struct {
	back      *chunk[T]
	writeAt   int
	written   uint32
	published atomic.Uint32
	first     *chunk[T]   // handed to the consumer by the first Publish
	spare     *chunk[T]   // an emptied chunk on its way back
	hasSpare  atomic.Bool // an atomic.Pointer would compile its methods for every T

	_ [64]byte // keeps the two sides off each other's cache line

	front  *chunk[T]
	readAt int
	seen   uint32
}

type chunk[T any] struct {
	slots []T
	next  *chunk[T]
}

// Put adds v, which the consumer does not see before Publish or PollUnpublished.
func (q *SPSC[T]) Put[_ lazy](v T) {
	if q.back == nil || q.writeAt == len(q.back.slots) {
		q.extend()
	}
	q.back.slots[q.writeAt] = v
	q.writeAt++
	q.written++
}

// Rewind lets an empty queue use its chunk again, so that one which never holds much stays
// small. The caller must be both producer and consumer.
func (q *SPSC[T]) Rewind[_ lazy]() {
	if q.front == q.back && q.readAt == q.writeAt {
		q.readAt, q.writeAt = 0, 0
	}
}

// Publish makes what was put visible to Poll.
func (q *SPSC[T]) Publish[_ lazy]() { q.published.Store(q.written) }

// Poll returns how many elements have appeared since the last poll.
func (q *SPSC[T]) Poll[_ lazy]() int { return q.advance(q.published.Load()) }

// PollUnpublished is Poll for a consumer that knows the producer is at rest.
func (q *SPSC[T]) PollUnpublished[_ lazy]() int { return q.advance(q.written) }

func (q *SPSC[T]) advance[_ lazy](to uint32) int {
	fresh := int32(to - q.seen) // the counters wrap, and their difference is signed
	if fresh <= 0 {
		return 0
	}
	q.seen = to
	return int(fresh)
}

// Front returns the slot of the oldest element, which a poll must have counted.
func (q *SPSC[T]) Front[_ lazy]() *T {
	if q.front == nil || q.readAt == len(q.front.slots) {
		q.turn()
	}
	return &q.front.slots[q.readAt]
}

// Pop removes the oldest element, which a poll must have counted.
func (q *SPSC[T]) Pop[_ lazy]() T {
	var zero T
	slot := q.Front()
	v := *slot
	*slot = zero
	q.readAt++
	return v
}

// Run returns the oldest elements, at least one and at most n, which a poll must have counted.
func (q *SPSC[T]) Run[_ lazy](n int) []T {
	q.Front()
	return q.front.slots[q.readAt:min(q.readAt+n, len(q.front.slots))]
}

// Skip removes the first n elements of the last Run.
func (q *SPSC[T]) Skip[_ lazy](n int) {
	clear(q.front.slots[q.readAt : q.readAt+n])
	q.readAt += n
}

func (q *SPSC[T]) extend[_ lazy]() {
	q.writeAt = 0
	if q.back == nil {
		q.back = &chunk[T]{slots: make([]T, firstChunk)}
		q.first = q.back
		return
	}
	var next *chunk[T]
	if q.hasSpare.Load() {
		next, q.spare = q.spare, nil
		q.hasSpare.Store(false)
	} else {
		next = &chunk[T]{slots: make([]T, min(4*len(q.back.slots), largestChunk))}
	}
	q.back.next, q.back = next, next
}

func (q *SPSC[T]) turn[_ lazy]() {
	q.readAt = 0
	if q.front == nil {
		q.front, q.first = q.first, nil
		return
	}
	emptied := q.front
	q.front, emptied.next = emptied.next, nil
	if len(emptied.slots) == len(q.front.slots) && !q.hasSpare.Load() {
		q.spare = emptied
		q.hasSpare.Store(true)
	}
}
