package stream

import (
	"sync/atomic"

	"github.com/millrace-go/millrace"
)

// Plus adds two amounts of demand, saturating at Unbounded.
func Plus(a, b int64) int64 {
	if sum := a + b; sum >= 0 {
		return sum
	}
	return millrace.Unbounded
}

// Times multiplies demand by a positive factor, saturating at Unbounded.
func Times(n, factor int64) int64 {
	if n > millrace.Unbounded/factor {
		return millrace.Unbounded
	}
	return n * factor
}

// Demand counts what was ever requested, from any goroutine, against what was
// ever sent, by one goroutine at a time. So sending needs no atomic write.
type Demand struct {
	Requested atomic.Int64
	Sent      int64
}

// Add returns the total requested before.
func (d *Demand) Add(n int64) (before int64) {
	for {
		before = d.Requested.Load()
		if after := Plus(before, n); after == before || d.Requested.CompareAndSwap(before, after) {
			return before
		}
	}
}

// Room returns the demand that has not been met.
func (d *Demand) Room() int64 { return Remaining(d.Requested.Load(), d.Sent) }

// Remaining returns how much of requested has not been sent.
func Remaining(requested, sent int64) int64 {
	if requested == millrace.Unbounded {
		return requested
	}
	return requested - sent
}

// A demandForwarder gathers demand from many goroutines for one of them to forward.
type demandForwarder struct {
	state atomic.Uint64 // pending demand<<1 | forwarding
}

const forwarding = 1

// add reports whether the caller has become the forwarder.
func (p *demandForwarder) add(n int64) bool {
	for {
		state := p.state.Load()
		next := uint64(Plus(int64(state>>1), n))<<1 | forwarding
		if next == state || p.state.CompareAndSwap(state, next) {
			return state&forwarding == 0
		}
	}
}

// take returns the pending demand. Once that is Unbounded it stays put, and
// the forwarder must not rest.
func (p *demandForwarder) take() int64 {
	for {
		state := p.state.Load()
		if n := int64(state >> 1); n == millrace.Unbounded || p.state.CompareAndSwap(state, forwarding) {
			return n
		}
	}
}

// rest ends the forwarder's turn, unless more demand has come.
func (p *demandForwarder) rest() bool { return p.state.CompareAndSwap(forwarding, 0) }

// shut makes every later add a no-op, so a finished stream schedules nothing.
func (p *demandForwarder) shut() { p.state.Store(millrace.Unbounded<<1 | forwarding) }

// forward sends demand to up until none is pending.
func (p *demandForwarder) forward(up Subscription) {
	for {
		n := p.take()
		up.Request(n)
		if n == millrace.Unbounded || p.rest() {
			return
		}
	}
}
