package pool

import (
	"runtime"
	"sync"
)

// Go has no goroutine identity, and a callback's context can travel to any goroutine.
// So a worker spells the ID of its pool in frames at the bottom of its stack, one for
// each binary digit, and a blocking call reads them back. That is exact, and costs a task nothing.

// A caller is a scheduler as a blocking call sees it.
type caller struct {
	name    string
	elastic lender // nil if its tasks must not block
}

// A callerID is an index in callers, plus one.
type callerID int

// callers are the schedulers that have goroutines now.
var callers struct {
	sync.Mutex
	all  []*caller
	free []callerID
}

func newCallerID(c *caller) callerID {
	callers.Lock()
	defer callers.Unlock()
	if last := len(callers.free) - 1; last >= 0 {
		id := callers.free[last]
		callers.free, callers.all[id-1] = callers.free[:last], c
		return id
	}
	callers.all = append(callers.all, c)
	return callerID(len(callers.all))
}

func (id callerID) release() {
	callers.Lock()
	defer callers.Unlock()
	callers.all[id-1], callers.free = nil, append(callers.free, id)
}

func runAs(c *caller, fn func()) {
	id := newCallerID(c)
	defer id.release()
	id.mark(fn)
}

// StandIn runs fn as if on t, which may be nil. It is for a goroutine that runs only
// while a task of t waits for it.
func StandIn(t *Target, fn func()) {
	if t == nil || t.Pool == nil || t.Pool.Name == "" {
		fn()
		return
	}
	runAs(&t.Pool.caller, fn)
}

//go:noinline
func (id callerID) mark(fn func()) { id.digits(fn) }

// digits leaves the most significant one nearest the top of the stack.
//
//go:noinline
func (id callerID) digits(fn func()) {
	switch {
	case id == 0:
		fn()
	case id%2 == 0:
		id.zero(fn)
	default:
		id.one(fn)
	}
}

//go:noinline
func (id callerID) zero(fn func()) { (id / 2).digits(fn) }

//go:noinline
func (id callerID) one(fn func()) { (id / 2).digits(fn) }

// markers are the return addresses in those frames.
var markers = sync.OnceValue(func() (m struct{ one, zero, mark uintptr }) {
	callerID(0b10).mark(func() {
		var pcs [6]uintptr // digits, one, digits, zero, digits, mark
		runtime.Callers(2, pcs[:])
		m.one, m.zero, m.mark = pcs[1], pcs[3], pcs[5]
	})
	return m
})

// currentCaller returns the innermost scheduler that the goroutine works for, or nil.
func currentCaller() *caller {
	var (
		m   = markers()
		id  callerID
		pcs [64]uintptr
	)
	for skip, n := 0, len(pcs); n == len(pcs); skip += n {
		n = runtime.Callers(skip, pcs[:])
		for _, pc := range pcs[:n] {
			switch pc {
			case m.one:
				id = 2*id + 1
			case m.zero:
				id *= 2
			case m.mark:
				callers.Lock()
				c := callers.all[id-1]
				callers.Unlock()
				return c
			}
		}
	}
	return nil
}
