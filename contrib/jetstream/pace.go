package jetstream

import "time"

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
