package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/delivery"
)

// answered is the index of a message that is no longer held.
const answered = -1

// longestDelay is where a delay stops doubling, unless the first is longer.
const longestDelay = 5 * time.Minute

// persistent is the count of deliveries from which a failure no longer passes for an
// outage, if the consumer has no MaxDeliver. The default delays add up to about an hour by then.
const persistent = 20

// A ledger knows every message that one run has fetched, and answers the server once for each.
//
// It ignores a progress mark or a nak that cannot be sent, since the server then
// does what a nak asks for: it delivers the message again, after AckWait.
type ledger struct {
	address
	settings
	config natsjs.ConsumerConfig
	dead   *deadLetters
	acks   *acks

	flush     func()
	awaited   atomic.Pointer[Message] // by watchLimit
	suspended atomic.Int64            // how many of the held messages are

	mu    sync.Mutex
	held  []*Message // in no order; each knows its index
	added int64
}

func (l *ledger) add(delivered *nats.Msg) *Message {
	m := &Message{delivery: delivered}
	l.mu.Lock()
	defer l.mu.Unlock()
	m.index, l.held = len(l.held), append(l.held, m)
	l.added++
	m.filled = len(l.held) == l.config.MaxAckPending
	return m
}

// remove reports whether m was still unanswered.
func (l *ledger) remove(m *Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.index == answered {
		return false
	}
	last := len(l.held) - 1
	l.held[m.index] = l.held[last]
	l.held[m.index].index = m.index
	m.index, l.held[last] = answered, nil
	l.held = l.held[:last]
	return true
}

func (l *ledger) snapshot() []*Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.held)
}

func (l *ledger) isLast(m *Message) bool {
	if l.config.MaxDeliver <= 0 {
		return false
	}
	_, deliveries := m.place()
	return deliveries >= l.config.MaxDeliver
}

// fail is the flow's failure handler. The answer waits for settle, as other values of m may be in flight.
func (l *ledger) fail(ctx context.Context, m *Message, err error) error {
	_, deliveries := m.place()
	endless := l.config.MaxDeliver <= 0 && deliveries >= persistent
	if l.isLast(m) {
		var refusal error
		if m.verdict, refusal = l.dead.buryLast(ctx, m, err); refusal != nil {
			m.verdict, m.unfinished = postponed, err // to fail the flow would strand it
		}
		return nil
	}
	if errors.Is(err, ErrPermanent) || endless && l.onFailure != nil {
		m.verdict, err = l.dead.bury(ctx, m, err)
		return err
	}
	m.verdict = retry
	if endless {
		l.log(ctx, slog.LevelError, "jetstream: a message keeps failing, and will come for ever without OnFailure or MaxDeliver", m, err)
	} else {
		l.log(ctx, slog.LevelWarn, "jetstream: a message failed, and will be delivered again", m, err)
	}
	return nil
}

func (l *ledger) settle(m *Message, outcome error) {
	if outcome != nil {
		// The flow is ending. A nak now could bring m back to a pull of its own that is still
		// open, and so use up a second delivery: handBackAll sends it.
		m.unfinished = outcome
		if !errors.Is(outcome, delivery.ErrUnfinished) {
			m.unfinished = fmt.Errorf("%w: %w", delivery.ErrUnfinished, outcome)
		}
		return
	}
	if !l.remove(m) {
		return
	}
	if m.verdict == retry {
		_, deliveries := m.place()
		_ = m.delivery.Respond(l.delayedNak(deliveries))
	} else {
		l.acks.add(m)
	}
}

// expiry is how long the server waits for an answer to the nth delivery of a message.
func (l *ledger) expiry(n int) time.Duration {
	if backOff := l.config.BackOff; len(backOff) > 0 {
		return backOff[min(n, len(backOff))-1]
	}
	return l.config.AckWait
}

// delay is how long a message waits after so many tries.
func (l *ledger) delay(tries int) time.Duration {
	if l.redeliverAfter == 0 && len(l.config.BackOff) > 0 {
		return l.expiry(tries)
	}
	delay := cmp.Or(l.redeliverAfter, time.Second)
	for n := 1; n < tries && delay < longestDelay; n++ {
		delay = min(2*delay, longestDelay)
	}
	return delay
}

// delayedNak returns the answer that has a message wait after so many failed deliveries.
func (l *ledger) delayedNak(deliveries int) []byte {
	// The server dates the message so that AckWait would end after the delay, but then
	// waits for its BackOff. The correction can be negative, which the client would not send.
	return fmt.Appendf(nil, `-NAK {"delay":%d}`, l.delay(deliveries)+l.config.AckWait-l.expiry(deliveries))
}

// handBack lets any process have m at once. The server counts even an untried delivery,
// so on its last m becomes a dead letter.
func (l *ledger) handBack(m *Message, why error) {
	switch {
	case !l.remove(m):
	case l.isLast(m):
		l.dead.buryLater(m, why)
	default:
		_ = m.delivery.Nak()
	}
}

// handBackAll is called when the flow has ended, and no pull is open.
func (l *ledger) handBackAll() {
	for _, m := range l.snapshot() {
		if m.verdict != abandoned {
			l.handBack(m, cmp.Or(m.unfinished, delivery.ErrUnfinished))
		} else if l.remove(m) { // the handler has refused it already
			_ = m.answer(abandoned)
		}
	}
}

// markProgress keeps the server from redelivering what is held, until ctx ends.
func (l *ledger) markProgress(ctx context.Context) {
	// A message gets its first mark within two periods, so half of AckWait is to spare.
	period := max(slices.Min(append(slices.Clone(l.config.BackOff), l.config.AckWait))/4, time.Millisecond)
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Marks would pile up in the connection's buffer, and leave no room for the acks.
		if l.js.Conn().IsReconnecting() {
			continue
		}
		for _, m := range l.snapshot() {
			if overdue := l.mark(m); overdue {
				l.handBack(m, fmt.Errorf("%w within MaxHold, %v", delivery.ErrUnfinished, l.maxHold))
			}
		}
	}
}

// mark holds the lock, because a mark that followed a nak would undo its delay.
func (l *ledger) mark(m *Message) (overdue bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case m.index == answered:
	case m.noticed.IsZero(): // most are answered before the next tick
		m.noticed = time.Now()
	case l.maxHold > 0 && !m.suspended && time.Since(m.noticed) > l.maxHold:
		return true
	default:
		_ = m.delivery.InProgress()
	}
	return false
}
