package router

import "github.com/millrace-go/millrace/internal/queue"

// A backlog is the queue of a Branch. Nearly every one holds its first element until
// the subscriber has come, and many never hold two, so one takes no allocation.
type backlog[T any] struct {
	front entry[T]
	rest  *queue.FIFO[entry[T]]
	size  int
}

type entry[T any] struct {
	element T
	copies  *copies // nil if it is in one branch only
}

// copies accounts once for an element that is in several branches.
type copies struct {
	left      int
	delivered bool
}

func (q *backlog[T]) push(e entry[T]) {
	if q.size++; q.size == 1 {
		q.front = e
		return
	}
	if q.rest == nil {
		q.rest = new(queue.FIFO[entry[T]])
	}
	q.rest.Push(e)
}

func (q *backlog[T]) pop() entry[T] {
	e := q.front
	if q.size--; q.size > 0 {
		q.front = q.rest.Pop()
	} else {
		q.front = entry[T]{}
	}
	return e
}
