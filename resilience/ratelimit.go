package resilience

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace-go/millrace/internal/permit"
)

// A RateLimit spaces out the starts of calls, with a token bucket.
type RateLimit struct {
	guard
	maxWait  time.Duration
	admitted permit.Ticket // shared by all who need not wait

	mu     sync.Mutex // also keeps a refused reservation the last one, so it is undone in full
	bucket *rate.Limiter
	stats  Stats

	// A reserved turn goes to whoever is first in the queue when it comes, because the
	// bucket cannot take back a reservation that has others behind it. Under overload,
	// turns that belonged to their callers would all be lost to timeouts.
	turns   int       // reserved and not yet come; at least as many as waiters
	waiters list.List // of context.CancelCauseFunc
}

// NewRateLimit returns a guard that starts perSecond calls a second, and up to
// burst at once after a lull. A call whose turn is more than maxWait away gets
// [ErrSaturated] at once, so at most perSecond x maxWait wait. One that stops
// waiting leaves its turn to the next.
func NewRateLimit(name string, perSecond float64, burst int, maxWait time.Duration) *RateLimit {
	checkName("NewRateLimit", name).That(perSecond > 0, "perSecond", perSecond, "more than 0").
		AtLeast("burst", burst, 1).AtLeast("maxWait", maxWait, 0).Must()
	r := &RateLimit{
		maxWait: maxWait,
		bucket:  rate.NewLimiter(min(rate.Limit(perSecond), rate.Inf), burst),
		stats:   Stats{Name: name, Kind: "rate limit", Permits: burst},
	}
	r.guard, r.admitted.Leave = guard{permit.NewDoor(r.enter), name}, r.release
	return r
}

// Stats returns a snapshot.
func (r *RateLimit) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.Waiting = r.waiters.Len()
	return stats
}

func (r *RateLimit) enter() (*permit.Ticket, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turns > r.waiters.Len() {
		return r.queue(), nil
	}
	now := time.Now()
	token := r.bucket.ReserveN(now, 1)
	delay := token.DelayFrom(now)
	if delay == 0 {
		r.take()
		return &r.admitted, nil
	}
	if delay > r.maxWait {
		token.CancelAt(now)
		r.stats.Rejected++
		return nil, fmt.Errorf("%w: rate limit %q of %v a second: the next turn is in %v, and the longest wait is %v",
			ErrSaturated, r.name, float64(r.bucket.Limit()), delay, r.maxWait)
	}
	r.turns++
	time.AfterFunc(delay, r.grant)
	return r.queue(), nil
}

func (r *RateLimit) queue() *permit.Ticket {
	turn, decide := context.WithCancelCause(context.Background())
	place := r.waiters.PushBack(decide)
	return &permit.Ticket{Turn: turn, Leave: func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if turn.Err() != nil {
			r.stats.InUse--
			return
		}
		r.waiters.Remove(place)
		decide(nil)
	}}
}

func (r *RateLimit) grant() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.turns--
	if first := r.waiters.Front(); first != nil {
		decide := r.waiters.Remove(first).(context.CancelCauseFunc) //nolint:errcheck // nothing else is stored
		r.take()
		decide(permit.ErrGranted)
	}
}

func (r *RateLimit) take() {
	r.stats.InUse++
	r.stats.Admitted++
}

func (r *RateLimit) release() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stats.InUse--
}
