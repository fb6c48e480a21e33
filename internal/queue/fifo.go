// Package queue holds the two queues of the engine. Both are ready at their
// zero value and allocate as they fill.
package queue

// lazy marks a method that is generic only to keep users' builds fast; see package flux.
type lazy interface{ struct{} }

// A FIFO is a queue for one goroutine at a time.
type FIFO[T any] struct {
	ring       []T // its length is a power of two
	head, size int
}

// Len returns the number of elements.
func (q *FIFO[T]) Len[_ lazy]() int { return q.size }

// Push adds v at the back.
func (q *FIFO[T]) Push[_ lazy](v T) {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.ring[(q.head+q.size)&(len(q.ring)-1)] = v
	q.size++
}

// PushFront adds v at the front.
func (q *FIFO[T]) PushFront[_ lazy](v T) {
	if q.size == len(q.ring) {
		q.grow()
	}
	q.head = (q.head - 1) & (len(q.ring) - 1)
	q.ring[q.head] = v
	q.size++
}

// At returns the element that is i places from the front.
func (q *FIFO[T]) At[_ lazy](i int) T { return q.ring[(q.head+i)&(len(q.ring)-1)] }

// Pop removes the front element. The queue must not be empty.
func (q *FIFO[T]) Pop[_ lazy]() T {
	var zero T
	v := q.ring[q.head]
	q.ring[q.head] = zero
	q.head = (q.head + 1) & (len(q.ring) - 1)
	q.size--
	return v
}

func (q *FIFO[T]) grow[_ lazy]() {
	ring := make([]T, max(2, 2*len(q.ring)))
	copied := copy(ring, q.ring[q.head:])
	copy(ring[copied:], q.ring[:q.head])
	q.ring, q.head = ring, 0
}
