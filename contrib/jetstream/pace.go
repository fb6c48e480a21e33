package jetstream

import (
	"cmp"
	"time"

	"github.com/millrace-go/millrace"
)

// readAhead is how much work a fetcher asks for beyond the demand: enough to hide a
// round trip, and too little to keep slow work from other processes.
const readAhead = 10 * time.Millisecond

// fastPace is the estimate from which the clock is read for only one message in eight.
const fastPace = 256

// A pace estimates how many messages a flow takes within readAhead.
type pace struct {
	since    time.Time
	taken    int
	estimate int
}

func (p *pace) record(taken int) {
	p.taken += taken
	if taken > 0 && p.estimate >= fastPace && p.taken%8 != 0 {
		return
	}
	if elapsed := time.Since(p.since); elapsed >= readAhead/4 {
		// It falls by halves, since one pause of the process or the server says little.
		*p = pace{since: time.Now(), estimate: max(int(time.Duration(p.taken)*readAhead/elapsed), p.estimate/2)}
	}
}

// serialAhead is how much work stands in for unbounded demand. It hides a long round trip too.
const serialAhead = 100 * time.Millisecond

// A serialPace times a flow that asks for everything, and takes one message at a time.
type serialPace struct {
	sent time.Time     // of the latest message; only the flow's source uses it
	work time.Duration // for one message, on average; 0 before the first
}

func (p *serialPace) sinceSent() time.Duration {
	if p.sent.IsZero() {
		return 0
	}
	return max(time.Since(p.sent), 1)
}

// send takes how long the flow worked on the message before.
func (p *serialPace) send(worked time.Duration) {
	p.sent, p.work = time.Now(), (7*cmp.Or(p.work, worked)+worked)/8
}

// limit returns demand, unless that says nothing of how much the flow can do.
func (p *serialPace) limit(demand int64) int64 {
	switch {
	case demand < millrace.Unbounded/2:
		return demand
	case p.work == 0:
		return 1
	}
	return 1 + int64(serialAhead/p.work)
}
