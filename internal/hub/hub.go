// Package hub sends one sequence of elements to many subscribers. It is behind
// every hot stream: a [Shared] feeds one from a source, and a [Sink] by hand.
package hub

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Config says what a hub keeps.
type Config struct {
	Buffer  int           // how far it may run ahead of its slowest member, beyond History
	History int           // how many past elements a new member gets
	MaxAge  time.Duration // how long an element stays in the history; 0 is for ever
}

// Everything is the History of a hub that forgets nothing.
const Everything = math.MaxInt

// Capacity returns the most elements that the hub holds.
func (c Config) Capacity() int {
	return int(min(stream.Plus(int64(c.History), int64(c.Buffer)), math.MaxInt))
}

// A hub is a Loop whose outlets come and go.
//
// Invariants:
//   - A member is current, and gets each element as it comes, or
//     it is behind, and reads the log when it requests.
//   - A member that has joined gets every element that is pushed later.
//   - The end, also an error, follows the elements.
//   - Each end is sent on a goroutine of its own: what a member goes on to do
//     must not keep the others from theirs.
type hub[T any] struct {
	loop *loop.Loop
	log  log[T]

	mu       sync.Mutex
	arrivals []*member[T]
	arrived  atomic.Bool // arrivals is not empty

	current, behind roster[T]
	ended           bool
	outcome         error

	// onDismiss, if set, is called before a member's end is sent.
	onDismiss func(*member[T])
}

func (h *hub[T]) init(config Config, step func()) {
	h.loop = loop.NewShared()
	h.log.Config, h.log.scope = config, h.loop.Scope()
	h.loop.Step = step
}

// enrol seats m. Its first signal, or the next element, admits it.
func (h *hub[T]) enrol(m *member[T]) {
	m.out.Connect(h.loop, m.down, m.mode, func() {
		h.admit()
		h.serve(m)
	})
	m.down, m.seated = stream.Receiver[T]{}, true
	h.mu.Lock()
	defer h.mu.Unlock()
	h.arrivals = append(h.arrivals, m)
	h.arrived.Store(true)
}

func (h *hub[T]) admit() {
	if h.arrived.Load() {
		h.admitArrivals()
	}
}

func (h *hub[T]) admitArrivals() {
	h.mu.Lock()
	arrivals := h.arrivals
	h.arrivals = nil
	h.arrived.Store(false)
	h.mu.Unlock()
	for _, m := range arrivals {
		if m.cursor = h.log.start(); m.cursor < h.log.end {
			h.log.at(m.cursor).readers++
			h.behind.add(m)
		} else {
			h.current.add(m)
		}
	}
}

func (h *hub[T]) members() int { return len(h.current) + len(h.behind) }

// push sends v to the current members that want it, and logs it for the rest.
func (h *hub[T]) push(v T) {
	h.admit()
	present, behind := len(h.current), len(h.behind)
	for next := 0; next < len(h.current); {
		next = h.sendFrom(next, v)
	}
	laggards := len(h.behind) - behind
	if heard := laggards < present; h.log.advance(heard) || laggards > 0 {
		h.log.keep(v, laggards)
	}
}

// sendFrom serves the current members from next on, until one drops out by lagging
// or by a panic. It returns where to go on.
func (h *hub[T]) sendFrom(next int, v T) (stopped int) {
	var sending *member[T]
	defer func() {
		if sending != nil {
			stopped = sending.index
			h.dismiss(sending, fault.Panic(recover()))
		}
	}()
	for _, m := range h.current[next:] {
		sending = m
		if m.out.Claim() {
			m.out.Emit(v)
		} else {
			sending, stopped, m.cursor = nil, m.index, h.log.end
			h.current.remove(m)
			h.behind.add(m)
			return stopped
		}
	}
	sending = nil
	return len(h.current)
}

// serve answers a member's signal.
func (h *hub[T]) serve(m *member[T]) {
	if m.roster == &h.behind {
		sendAs(h.loop, func() { h.catchUp(m) })
	}
	switch {
	case m.roster == nil:
	case m.out.Cancelled():
		h.dismiss(m, scope.ErrCancelled)
	case h.ended && m.roster == &h.current:
		h.dismiss(m, h.outcome)
	}
}

func (h *hub[T]) catchUp(m *member[T]) {
	fault.Guard(func() {
		for m.roster == &h.behind && m.out.Claim() {
			v := h.log.read(m.cursor)
			if m.cursor++; m.cursor == h.log.end {
				h.behind.remove(m)
				h.current.add(m)
			}
			m.out.Emit(v)
		}
	}, func(panicked error) { h.dismiss(m, panicked) })
}

// end lets each member finish with outcome once it has caught up.
func (h *hub[T]) end(outcome error) {
	h.admit()
	h.ended, h.outcome = true, outcome
	for len(h.current) > 0 {
		h.dismiss(h.current[0], outcome)
	}
}

// abort ends every member now, and forgets the elements.
func (h *hub[T]) abort(outcome error) {
	h.admit()
	for len(h.behind) > 0 {
		h.dismiss(h.behind[0], outcome)
	}
	h.log.clear()
	h.end(outcome)
}

func (h *hub[T]) dismiss(m *member[T], outcome error) {
	if m.roster == &h.behind {
		h.log.at(m.cursor).readers--
	}
	m.roster.remove(m)
	down := m.out.Disconnect() // first, or a Cancel could end m with nobody waiting for the source
	if down == nil {
		return
	}
	m.dismissed.Store(true)
	m.leave()
	if h.onDismiss != nil {
		h.onDismiss(m)
	}
	go down.End(outcome)
}
