package hub

import (
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/scope"
)

// A log holds the elements that somebody may still read: the history, those that
// a member has yet to get and, if there is no history, those that nobody has had.
// One that it lets go of before anybody has had it is discarded.
type log[T any] struct {
	Config
	scope   *scope.Scope
	entries []entry[T]
	first   int   // the index of the oldest entry
	end     int64 // the position of the next element
	heard   int64 // nobody has had the elements from this position on
}

type entry[T any] struct {
	element T
	readers int // how many members get this one next
	added   time.Duration
}

func (l *log[T]) len() int { return len(l.entries) - l.first }

func (l *log[T]) oldest() int64 { return l.end - int64(l.len()) }

func (l *log[T]) at(position int64) *entry[T] {
	return &l.entries[len(l.entries)-int(l.end-position)]
}

// advance counts a new element, and reports whether it must be kept even if it has no readers.
func (l *log[T]) advance(heard bool) bool {
	if l.end++; heard {
		l.heard = l.end
	}
	return !heard || l.History > 0 || len(l.entries) > l.first
}

// keep holds the element that was last counted.
func (l *log[T]) keep(v T, readers int) {
	e := entry[T]{element: v, readers: readers}
	if l.MaxAge != 0 {
		e.added = clock.Now()
	}
	if len(l.entries) == cap(l.entries) && l.first > l.len() {
		kept := copy(l.entries, l.entries[l.first:])
		clear(l.entries[kept:])
		l.entries, l.first = l.entries[:kept], 0
	}
	l.entries = append(l.entries, e)
}

// read moves one reader past position.
func (l *log[T]) read(position int64) T {
	if position+1 < l.end {
		l.at(position+1).readers++
	}
	l.heard = max(l.heard, position+1)
	e := l.at(position)
	e.readers--
	return e.element
}

// start returns the position at which a new member begins.
func (l *log[T]) start() int64 {
	if l.History == 0 {
		return l.heard
	}
	position := l.end - int64(min(l.History, l.len()))
	for position < l.end && l.expired(position) {
		position++
	}
	return position
}

func (l *log[T]) expired(position int64) bool {
	return l.MaxAge != 0 && clock.Now()-l.at(position).added >= l.MaxAge
}

// room returns how many more elements may come.
func (l *log[T]) room() int { return min(l.Buffer-l.overdue(), l.Capacity()-l.len()) }

// overdue returns how many elements of a log with a MaxAge are kept only for a slow member.
func (l *log[T]) overdue() int {
	if l.MaxAge == 0 {
		return 0
	}
	return int(l.start() - l.oldest())
}

// trim lets go of what nobody can read any more, and returns how much that was.
func (l *log[T]) trim() (freed int) {
	for ; l.len() > 0 && l.entries[l.first].readers == 0; freed++ {
		if oldest := l.oldest(); l.History == 0 && oldest >= l.heard || l.len() <= l.History && !l.expired(oldest) {
			break
		}
		l.dropOldest()
	}
	return freed
}

// unheard returns the elements that nobody has had.
func (l *log[T]) unheard() (elements []T) {
	for position := max(l.heard, l.oldest()); position < l.end; position++ {
		elements = append(elements, l.at(position).element)
	}
	return elements
}

func (l *log[T]) clear() {
	for l.len() > 0 {
		l.dropOldest()
	}
	l.heard = l.end
}

func (l *log[T]) dropOldest() {
	v, unheard := l.entries[l.first].element, l.oldest() >= l.heard
	l.entries[l.first] = entry[T]{}
	l.first++
	if unheard {
		l.scope.Discard(v)
	}
}
