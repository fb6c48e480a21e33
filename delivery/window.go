package delivery

// A window finds the longest finished prefix of messages that finish in any order.
// It numbers them from 0, keeps a position for each, and is for one goroutine at a time.
type window[P any] struct {
	ring          []slot[P] // from the oldest unfinished message on; its length is a power of two
	prefix, added int64
	last          P
}

type slot[P any] struct {
	position P
	finished bool
}

// add returns the number of a new, unfinished message.
func (w *window[P]) add(position P) int64 {
	if w.length() == len(w.ring) {
		w.grow()
	}
	*w.at(w.added) = slot[P]{position: position}
	w.added++
	return w.added - 1
}

// finish marks a message, once, and reports whether the prefix has grown.
func (w *window[P]) finish(number int64) bool {
	w.at(number).finished = true
	before := w.prefix
	for ; w.prefix < w.added && w.at(w.prefix).finished; w.prefix++ {
		oldest := w.at(w.prefix)
		w.last, *oldest = oldest.position, slot[P]{}
	}
	return w.prefix > before
}

// finished returns the length of the finished prefix, and the position of its last message.
func (w *window[P]) finished() (length int64, last P) { return w.prefix, w.last }

// total counts all the messages so far.
func (w *window[P]) total() int64 { return w.added }

// length counts the messages after the prefix.
func (w *window[P]) length() int { return int(w.added - w.prefix) }

func (w *window[P]) at(number int64) *slot[P] { return &w.ring[number&int64(len(w.ring)-1)] }

func (w *window[P]) grow() {
	old := *w
	w.ring = make([]slot[P], max(8, 2*len(old.ring)))
	for number := w.prefix; number < w.added; number++ {
		*w.at(number) = *old.at(number)
	}
}
