package jetstream

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// A ledger knows every message that one subscription has fetched and not settled.
//
// It ignores a progress mark or a nak that cannot be sent, since the server then
// does what a nak asks for: it delivers the message again, after AckWait.
type ledger struct {
	redeliverAfter, maxHold time.Duration

	mu   sync.Mutex
	held map[*Message]holding
}

type holding struct {
	since time.Time
	nak   *time.Timer // set once the message has been discarded
}

func (l *ledger) add(delivery *nats.Msg) *Message {
	m := &Message{delivery, l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.held[m] = holding{since: time.Now()}
	return m
}

// remove reports whether m was still unsettled.
func (l *ledger) remove(m *Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	h, found := l.held[m]
	if h.nak != nil {
		h.nak.Stop()
	}
	delete(l.held, m)
	return found
}

// discard naks a message later. The wait is here and not at the server so that an
// ack can still overtake it: a stage that fails discards its element even if a
// Retry then succeeds with it.
func (l *ledger) discard(c Carrier) {
	m := c.carried()
	l.mu.Lock()
	defer l.mu.Unlock()
	if h, found := l.held[m]; found && h.nak == nil {
		h.nak = time.AfterFunc(l.redeliverAfter, func() { _ = m.Nak(0) })
		l.held[m] = h
	}
}

func (l *ledger) snapshot() map[*Message]holding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.held)
}

// markProgress keeps the server from redelivering what is held, until ctx ends.
func (l *ledger) markProgress(ctx context.Context, conn *nats.Conn, ackWait time.Duration) {
	// A message gets its first mark within two periods, so half of ackWait is to spare.
	period := max(ackWait/4, time.Millisecond)
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Marks would pile up in the connection's buffer, and leave no room for the acks.
		if conn.IsReconnecting() {
			continue
		}
		for m, h := range l.snapshot() {
			if age := time.Since(h.since); age > l.maxHold {
				_ = m.Nak(0)
			} else if age >= period {
				_ = m.delivery.InProgress()
			}
		}
	}
}

func (l *ledger) nakAll() {
	for m := range l.snapshot() {
		_ = m.Nak(0)
	}
}
