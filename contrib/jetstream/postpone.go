package jetstream

import (
	"context"
	"log/slog"
	"time"
)

// The server counts every delivery, and no answer takes one back. So where that count could
// end a message through no fault of its own, the flow postpones it: it goes on holding
// the message, and after a delay sends it through its stages again.

// refuse stands in for fail when a guard or a scheduler has refused the work on m.
func (l *ledger) refuse(ctx context.Context, m *Message, err error) error {
	m.verdict = postponed
	if _, deliveries := m.place(); l.config.MaxDeliver <= 0 && deliveries < persistent/2 {
		m.verdict = retry // another process may have room for it
	}
	l.log(ctx, slog.LevelWarn, "jetstream: the work on a message was refused, and will be tried again", m, err)
	return nil
}

// settle is the flow's function for that.
func (a *attachment) settle(m *Message, outcome error) {
	if outcome == nil && m.verdict == postponed {
		a.postpone(m)
	} else {
		a.ledger.settle(m, outcome)
	}
}

func (a *attachment) postpone(m *Message) {
	if !a.ledger.suspend(m) {
		return
	}
	a.ledger.dead.clearDebt(m) // the ledger answers for it again
	m.verdict, m.postponements = sound, m.postponements+1
	a.running.Go(func() {
		select {
		case <-time.After(a.ledger.delay(m.postponements)):
		case <-a.open.Done():
			return
		}
		select {
		case a.due <- m:
		case <-a.open.Done():
		}
	})
}

// suspend notes that m has left the stages, and reports whether it is still held.
func (l *ledger) suspend(m *Message) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.index != answered {
		m.suspended = true
		l.suspended.Add(1)
	}
	return m.suspended
}

// resume notes that m enters the stages again.
func (l *ledger) resume(m *Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	m.suspended, m.noticed = false, time.Now()
	l.suspended.Add(-1)
}
