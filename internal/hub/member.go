package hub

import (
	"sync"

	"github.com/millrace-go/millrace/internal/engine"
)

// A member is one subscription to a hub. It joins at its first Request.
type member[T any] struct {
	guest  engine.Guest[T]
	roster *roster[T] // nil before it is admitted and after it is dismissed
	index  int
	cursor int64 // while it is behind, the position of its next element

	scope   *engine.Scope
	down    engine.Sink[T]
	join    func(*member[T]) error // enrols it, or refuses it; runs no callback
	onLeave func()
	start   sync.Once
	seated  bool
	left    sync.Once // a second Cancel must not overtake the first
}

func (m *member[T]) Request(n int64) {
	if m.begin(m.join) {
		m.guest.Request(n)
	}
}

func (m *member[T]) Cancel() {
	if m.begin(func(*member[T]) error { return engine.ErrCancelled }) {
		m.leave()
		m.guest.Cancel()
	}
}

// begin reports whether m has a seat.
func (m *member[T]) begin(join func(*member[T]) error) bool {
	var refusal error
	m.start.Do(func() { refusal = join(m) })
	if refusal != nil {
		m.down.End(refusal)
	}
	return m.seated
}

// leave does not wait for the gate, so whoever subscribes straight after a Cancel
// no longer finds m there.
func (m *member[T]) leave() { m.left.Do(m.onLeave) }

// A roster is a set of members that is quick to walk and to change.
type roster[T any] []*member[T]

func (r *roster[T]) add(m *member[T]) {
	m.roster, m.index = r, len(*r)
	*r = append(*r, m)
}

func (r *roster[T]) remove(m *member[T]) {
	members := *r
	last := len(members) - 1
	members[m.index], members[last].index = members[last], m.index
	members[last], *r, m.roster = nil, members[:last], nil
}
