package jetstream

import (
	"context"
	"slices"
	"time"

	"github.com/millrace-go/millrace/internal/flow"
)

const (
	// quietPeriod is how long a flow gets no message before the first look-up.
	quietPeriod = 200 * time.Millisecond
	// mostQuietPeriods is where the time between look-ups stops doubling.
	mostQuietPeriods = 32
)

// watchLimit keeps a batch from waiting for messages that the server withholds, until ctx
// ends. What other processes hold, and what waits to come again, counts toward the consumer's
// MaxAckPending too. The server gives no notice when that is reached, so it takes a look-up.
func (l *ledger) watchLimit(ctx context.Context) {
	ticker := time.NewTicker(quietPeriod)
	defer ticker.Stop()
	var quiet, gap int // periods since the last message or look-up, and until the next look-up
	for seen := int64(-1); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		added, held := l.counts()
		if added != seen || held == 0 {
			seen, quiet, gap = added, 0, 1
		} else if quiet++; quiet == gap {
			quiet, gap = 0, min(2*gap, mostQuietPeriods)
			if l.isAtLimit(ctx) {
				l.awaitOne()
			}
		}
	}
}

func (l *ledger) counts() (added int64, held int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.added, len(l.held)
}

// isAtLimit leaves an outage to the fetcher.
func (l *ledger) isAtLimit(ctx context.Context) bool {
	if !l.js.Conn().IsConnected() {
		return false
	}
	consumer, err := l.lookUp(ctx)
	if err != nil {
		return false
	}
	info := consumer.CachedInfo()
	return info.Config.MaxAckPending > 0 && info.NumAckPending >= info.Config.MaxAckPending && info.NumPending > 0
}

// awaitOne has the batch of a held message sent. If all were awaited, each that is still
// on its way to a batch would make one of its own.
func (l *ledger) awaitOne() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, m := range slices.Backward(l.held) {
		if !m.suspended {
			l.awaited.Store(m)
			l.flush()
			return
		}
	}
}

// These implement flow.Log, so that a Buffer does not wait for more than the server will send.

func (a *attachment) Join(stages flow.Stages) {
	if stages.Batches {
		a.ledger.flush = stages.Flush
		a.running.Go(func() { a.ledger.watchLimit(a.open) })
	}
}

func (a *attachment) Awaited(m *Message) bool { return m.filled || a.ledger.awaited.Load() == m }
func (*attachment) Withdrawn(*Message) bool   { return false }

func (a *attachment) Lag() int {
	_, held := a.ledger.counts()
	return held
}
