package insight

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
)

const unbounded = millrace.Unbounded

// A Meter counts what passes the output of one stage, for one subscription.
// Probes read it, so an element touches no state that subscriptions share.
type Meter struct {
	requested               atomic.Int64
	sent, returned, dropped atomic.Int64
	held, calls             atomic.Int64
	followed                atomic.Bool
}

// Request notes demand for n more elements.
func (m *Meter) Request(n int64) { update(&m.requested, func(old int64) int64 { return plus(old, n) }) }

// Send notes that an element is being handed downstream.
func (m *Meter) Send() { m.sent.Add(1) }

// Sent notes that the downstream has dealt with it, and whether it used up demand.
func (m *Meter) Sent(taken bool) {
	if !taken {
		m.dropped.Add(1)
	}
	m.returned.Add(1)
}

// FollowQueue notes that Hold and Release account for what the stage holds.
func (m *Meter) FollowQueue() { m.followed.Store(true) }

// Hold notes an element that came in. A stage that is at its bound drops one.
func (m *Meter) Hold(bound int64) {
	update(&m.held, func(old int64) int64 { return min(old+1, bound) })
}

// Release notes that up to n held elements have left.
func (m *Meter) Release(n int64) { update(&m.held, func(old int64) int64 { return max(old-n, 0) }) }

// Calling adds delta to the calls in flight.
func (m *Meter) Calling(delta int64) { m.calls.Add(delta) }

func update(n *atomic.Int64, change func(int64) int64) {
	for old := n.Load(); !n.CompareAndSwap(old, change(old)); old = n.Load() {
	}
}

func (m *Meter) addTo(load *Load) {
	returned := m.returned.Load()
	sent, demand := m.sent.Load(), m.requested.Load()
	if demand != unbounded {
		demand = max(0, demand-(sent-m.dropped.Load()))
	}
	if sent > returned {
		load.Delivering++
	} else if demand > 0 {
		load.Wanted++
	}
	load.Active++
	load.Emitted += sent
	load.Demand = plus(load.Demand, demand)
	load.Held += m.held.Load()
	load.HeldUnknown = load.HeldUnknown || !m.followed.Load()
	load.Calls += m.calls.Load()
}
