package pool

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
)

// A Bubble identifies a testing/synctest bubble. Zero is the real world.
type Bubble uint32

// A Probe finds the bubble of its caller, for one goroutine at a time.
type Probe struct{ group sync.WaitGroup }

// Bubble costs one atomic addition outside tests: only in a bubble does adding
// nothing change a WaitGroup, which then belongs to the bubble until it is waited for.
func (p *Probe) Bubble() Bubble {
	if p.group.Add(0); p.group == (sync.WaitGroup{}) {
		return 0
	}
	p.group.Wait()
	return bubbleInStackTrace()
}

// bubbleInStackTrace reads the one place where the runtime names the bubble.
func bubbleInStackTrace() Bubble {
	header := make([]byte, 160)
	header = header[:runtime.Stack(header, false)]
	_, rest, _ := bytes.Cut(header, []byte("synctest bubble "))
	digits, _, _ := bytes.Cut(rest, []byte("]"))
	id, _ := strconv.ParseUint(string(digits), 10, 32)
	return Bubble(id)
}

var spareProbes sync.Pool

// CurrentBubble is [Probe.Bubble] for a caller that has no Probe.
func CurrentBubble() Bubble {
	probe, ok := spareProbes.Get().(*Probe)
	if !ok {
		probe = new(Probe)
	}
	defer spareProbes.Put(probe)
	return probe.Bubble()
}
