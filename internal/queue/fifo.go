// Package queue holds the two queues of the engine, and grows its lists. The queues
// are ready at their zero value and allocate as they fill.
package queue

// A FIFO is a queue for one goroutine at a time.
type FIFO[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// Len returns the number of elements.
func (q *FIFO[T]) Len() int { return q.size }

// Push adds v at the back.
func (q *FIFO[T]) Push(v T) {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.ring[(q.head+q.size)&(len(q.ring)-1)] = v
	q.size++
}

// PushFront adds v at the front.
func (q *FIFO[T]) PushFront(v T) {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.head = (q.head - 1) & (len(q.ring) - 1)
	q.ring[q.head] = v
	q.size++
}

// At returns the element that is i places from the front.
func (q *FIFO[T]) At(i int) T { return q.ring[(q.head+i)&(len(q.ring)-1)] }

// Pop removes the front element. The queue must not be empty.
func (q *FIFO[T]) Pop() T {
	var zero T
	v := q.ring[q.head]
	q.ring[q.head] = zero
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.size--
	return v
}

// PopBack removes the back element. The queue must not be empty.
func (q *FIFO[T]) PopBack[_ lazy]() T {
	var zero T
	q.size--
	slot := &q.ring[(q.head+q.size)&(len(q.ring)-1)]
	v := *slot
	*slot = zero
	return v
}

// Cap returns how many elements it has room for.
func (q *FIFO[T]) Cap[_ lazy]() int { return len(q.ring) }

// grow is not inlined, or every Push in a user's build would compile a copy.
//
//go:noinline
func (q *FIFO[T]) grow() {
	ring := make([]T, max(4, 2*len(q.ring)))
	copied := copy(ring, q.ring[q.head:])
	copy(ring[copied:], q.ring[:q.head])
	q.ring, q.head = ring, 0
}
