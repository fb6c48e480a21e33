package resilience

import (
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
}

// NewRateLimit returns a guard that starts perSecond calls a second, and up to
// burst at once after a lull. A call whose turn is more than maxWait away gets
// [ErrSaturated] at once, so at most perSecond x maxWait wait.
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
	return r.stats
}

func (r *RateLimit) enter() (*permit.Ticket, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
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
	return r.queue(token, delay), nil
}

func (r *RateLimit) queue(token *rate.Reservation, delay time.Duration) *permit.Ticket {
	r.stats.Waiting++
	turn, decide := context.WithCancelCause(context.Background())
	timer := time.AfterFunc(delay, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if turn.Err() == nil {
			r.stats.Waiting--
			r.take()
			decide(permit.ErrGranted)
		}
	})
	return &permit.Ticket{Turn: turn, Leave: func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if turn.Err() != nil {
			r.stats.InUse--
			return
		}
		r.stats.Waiting--
		timer.Stop()
		token.Cancel()
		decide(nil)
	}}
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
