package hub

import (
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A member is one subscription to a hub. It joins at its first Request.
type member[T any] struct {
	out    loop.RemoteOutlet[T]
	roster *roster[T] // nil before it is admitted and after it is dismissed
	index  int
	cursor int64 // while it is behind, the position of its next element

	scope     *scope.Scope
	down      stream.Receiver[T]
	join      func(*member[T]) error // enrols it, or refuses it; runs no callback
	onLeave   func()
	start     sync.Once
	mode      loop.Mode
	dismissed atomic.Bool
	seated    bool
	left      sync.Once // a second Cancel must not overtake the first
}

func (m *member[T]) Request(n int64) {
	if m.begin(m.join) {
		m.out.Request(n)
	}
}

func (m *member[T]) Cancel() {
	if m.begin(func(*member[T]) error { return scope.ErrCancelled }) {
		m.leave()
		m.out.Cancel()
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
