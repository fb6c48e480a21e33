package delivery

import "github.com/millrace-go/millrace/internal/queue"

// A window finds the longest finished prefix of messages that finish in any order.
// It numbers them from 0, keeps a position for each, and is for one goroutine at a time.
type window[P any] struct {
	rest   queue.FIFO[P]  // the positions after the prefix
	early  map[int64]bool // the numbers among those that are finished
	prefix int64          // its length
	last   P              // of the prefix
}

// add returns the number of a new, unfinished message.
func (w *window[P]) add(position P) int64 {
	w.rest.Push(position)
	return w.total() - 1
}

// finish marks a message, once, and reports whether the prefix has grown.
func (w *window[P]) finish(number int64) bool {
	if number > w.prefix {
		w.early[number] = true
		return false
	}
	for finished := true; finished; finished = w.early[w.prefix] {
		delete(w.early, w.prefix)
		w.prefix, w.last = w.prefix+1, w.rest.Pop()
	}
	return true
}

// total counts all the messages so far.
func (w *window[P]) total() int64 { return w.prefix + int64(w.rest.Len()) }
