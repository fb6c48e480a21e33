package insight

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
)

const unbounded = millrace.Unbounded

// A Meter counts what passes the output of one stage, for one subscription or for several
// that run one after another. Probes read it, so an element touches no shared state.
//
// Begin, Send, Sent and End must not overlap, as signals do not. Any goroutine may call the rest.
type Meter struct {
	// Single is set before use for a Mono, which owes its one value from Begin to End.
	Single bool
	// MakesCalls is set before use for a stage that makes a call or an inner stream of each
	// element. It sends on all their results, so it needs only Result, and not Hold and Release.
	MakesCalls bool

	begun, ended         counter
	sent, taken, dropped counter

	requested          atomic.Int64
	held               atomic.Int64
	followed           atomic.Bool
	results, noResults atomic.Int64
	functions          atomic.Bool
	waiting            atomic.Bool
	sampler            sampler
	suspicion          atomic.Pointer[string]
	lag                atomic.Pointer[func() int]
}

// Begin notes that a subscription has started.
func (m *Meter) Begin() { m.begun.increment() }

// End notes that it has ended.
func (m *Meter) End() { m.ended.increment() }

// Request notes demand for n more elements.
func (m *Meter) Request(n int64) { update(&m.requested, func(old int64) int64 { return plus(old, n) }) }

// Send notes that an element is being handed downstream.
func (m *Meter) Send() { m.sent.increment() }

// Sent notes that the downstream has dealt with it, and whether it used up demand.
// A Single does not call it.
func (m *Meter) Sent(taken bool) {
	if taken {
		m.taken.increment()
	} else {
		m.dropped.increment()
	}
}

// FollowQueue notes that Hold and Release account for what the stage holds.
func (m *Meter) FollowQueue() { m.followed.Store(true) }

// Hold notes an element that came in. A stage that is at its bound drops one.
func (m *Meter) Hold(bound int64) {
	update(&m.held, func(old int64) int64 { return min(old+1, bound) })
}

// Release notes that up to n held elements have left.
func (m *Meter) Release(n int64) { update(&m.held, func(old int64) int64 { return max(old-n, 0) }) }

// Result notes a result of one of the stage's calls or inner streams.
func (m *Meter) Result() { m.results.Add(1) }

// NoResult notes a call of a function that has returned without one.
func (m *Meter) NoResult() { m.noResults.Add(1) }

// CallFunctions notes that each Sample is of a function, which ends in Result or NoResult.
func (m *Meter) CallFunctions() { m.functions.Store(true) }

// AwaitPermit notes whether a guard is keeping the subscription waiting.
func (m *Meter) AwaitPermit(waiting bool) {
	if m.waiting.Load() != waiting {
		m.waiting.Store(waiting)
	}
}

// Sample returns how many of the stage's calls the one that is starting stands for,
// or 0 if it is not to be timed.
func (m *Meter) Sample() (weight int64) { return m.sampler.pick() }

// Suspect notes why the stage may be stalled for good. An empty text withdraws that.
func (m *Meter) Suspect(text string) { m.suspicion.Store(&text) }

// FollowLag has snapshots ask lag how many messages are read and not committed.
func (m *Meter) FollowLag(lag func() int) { m.lag.Store(&lag) }

func update(n *atomic.Int64, change func(int64) int64) {
	for old := n.Load(); !n.CompareAndSwap(old, change(old)); old = n.Load() {
	}
}

func (m *Meter) addTotalsTo(load *Load) {
	load.Started += m.begun.load()
	load.Emitted += m.sent.load()
}

// addTo reads each counter before those that it follows, so that no difference is negative.
func (m *Meter) addTo(load *Load) {
	ended, dropped, taken := m.ended.load(), m.dropped.load(), m.taken.load()
	sent, begun := m.sent.load(), m.begun.load()
	load.Started += begun
	load.Emitted += sent
	if begun == ended {
		return
	}
	demand, delivering := m.requested.Load(), sent > taken+dropped
	if m.Single {
		demand, delivering = 1, false
	} else if demand != unbounded {
		demand = max(0, demand-(sent-dropped))
	}
	if delivering {
		load.Delivering++
	} else if demand > 0 {
		load.Wanted++
	}
	load.Active++
	load.Demand = plus(load.Demand, demand)
	if results := m.results.Load(); m.MakesCalls {
		load.Held += max(0, results-sent)
		if returned := results + m.noResults.Load(); m.functions.Load() {
			load.Calls += m.sampler.calls.Load() - returned
		}
	} else {
		load.Held += m.held.Load()
	}
	load.HeldUnknown = load.HeldUnknown || !m.followed.Load()
	if m.waiting.Load() {
		load.AwaitingPermit++
	}
	if text := m.suspicion.Load(); text != nil && *text != "" {
		load.Suspicion = *text
	}
	m.sampler.restart()
}
