package jetstream

import (
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// ackLinger is the longest that an ack waits for others.
	ackLinger = time.Millisecond
	mostAcks  = 128
)

// acks sends the acks of a fast flow in groups, which saves the client many writes and the
// server as many reads. Those of a slow flow go at once.
type acks struct {
	failed func(error)
	most   int          // in a group
	pace   atomic.Int64 // the fetcher's estimate

	mu      sync.Mutex
	waiting []*Message
	timer   *time.Timer
}

// newAcks keeps a group to a small part of what the consumer lets be unacknowledged.
func newAcks(maxAckPending int, failed func(error)) *acks {
	a := &acks{failed: failed, most: capped(8*mostAcks, maxAckPending) / 8}
	a.timer = time.AfterFunc(math.MaxInt64, a.flush) // until add resets it
	return a
}

func (a *acks) add(m *Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.waiting = append(a.waiting, m)
	if expected := int(a.pace.Load() / int64(readAhead/ackLinger)); len(a.waiting) >= min(expected, a.most) {
		a.send()
	} else if len(a.waiting) == 1 {
		a.timer.Reset(ackLinger)
	}
}

func (a *acks) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.send()
}

func (a *acks) send() {
	a.timer.Stop()
	for _, m := range a.waiting {
		if err := m.answer(m.verdict); err != nil {
			a.failed(err)
		}
	}
	clear(a.waiting)
	a.waiting = a.waiting[:0]
}
