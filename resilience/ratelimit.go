package resilience

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A RateLimit spaces out the starts of calls, with a token bucket.
type RateLimit struct {
	name     string
	maxWait  time.Duration
	admitted Permit // shared by all who need not wait

	mu     sync.Mutex // also keeps a refused reservation the last one, so it is undone in full
	bucket *rate.Limiter
	stats  Stats

	// A reserved turn goes to whoever is first in the queue when it comes, because the
	// bucket cannot take back a reservation that has others behind it. Under overload,
	// turns that belonged to their callers would all be lost to timeouts.
	turns   []time.Time // reserved and not yet come, in order; at least as many as waiters
	waiters list.List   // of context.CancelCauseFunc
}

// NewRateLimit returns a guard that starts perSecond calls a second, and up to
// burst at once after a lull. A call whose turn is more than maxWait away, or not
// before the deadline of its ctx, gets [ErrSaturated] at once. So at most
// perSecond x maxWait wait. One that stops waiting leaves its turn to the next.
func NewRateLimit(name string, perSecond float64, burst int, maxWait time.Duration) *RateLimit {
	checkName("NewRateLimit", name).That(perSecond > 0, "perSecond", perSecond, "more than 0").
		AtLeast("burst", burst, 1).AtLeast("maxWait", maxWait, 0).Must()
	r := &RateLimit{
		name:    name,
		maxWait: maxWait,
		bucket:  rate.NewLimiter(min(rate.Limit(perSecond), rate.Inf), burst),
		stats:   Stats{Name: name, Kind: "rate limit", Permits: burst},
	}
	r.admitted.Release = r.release
	return r
}

// String returns the rate limit's name.
func (r *RateLimit) String() string { return r.name }

// Do waits for a turn and calls fn. See the function [Do].
func (r *RateLimit) Do(ctx context.Context, fn func(context.Context) error) error {
	return Do(ctx, r, fn)
}

// Stats returns a snapshot.
func (r *RateLimit) Stats() Stats {
	r.mu.Lock()
	defer r.mu.Unlock()
	stats := r.stats
	stats.Waiting = r.waiters.Len()
	return stats
}

func (r *RateLimit) recovering() bool {
	return r.name != "" && r.bucket.Tokens() < float64(r.bucket.Burst())
}

// Enter implements [Guard].
func (r *RateLimit) Enter(ctx context.Context) (*Permit, error) {
	if r.name == "" {
		return nil, errNotConstructed("RateLimit")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if place := r.waiters.Len(); place < len(r.turns) {
		if err := r.checkWait(ctx, now, r.turns[place].Sub(now)); err != nil {
			return nil, err
		}
		return r.queue(), nil
	}
	token := r.bucket.ReserveN(now, 1)
	delay := token.DelayFrom(now)
	if delay == 0 {
		r.take()
		return &r.admitted, nil
	}
	if err := r.checkWait(ctx, now, delay); err != nil {
		token.CancelAt(now)
		return nil, err
	}
	r.turns = append(r.turns, now.Add(delay))
	time.AfterFunc(delay, r.grant)
	return r.queue(), nil
}

// checkWait refuses a call that cannot wait for delay.
func (r *RateLimit) checkWait(ctx context.Context, now time.Time, delay time.Duration) error {
	var limit string
	if delay > r.maxWait {
		limit = fmt.Sprint("the longest wait is ", r.maxWait)
	} else if deadline, ok := ctx.Deadline(); ok && delay >= deadline.Sub(now) {
		limit = fmt.Sprint("the deadline is in ", deadline.Sub(now))
	} else {
		return nil
	}
	r.stats.Rejected++
	refusal := fmt.Errorf("%w: rate limit %q of %v a second: the next turn is in %v, and %s",
		ErrSaturated, r.name, float64(r.bucket.Limit()), delay, limit)
	return &retryAfterError{refusal, delay}
}

func (r *RateLimit) queue() *Permit {
	turn, decide := context.WithCancelCause(context.Background())
	place := r.waiters.PushBack(decide)
	return &Permit{Turn: turn, Release: func() {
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
	r.turns = r.turns[1:]
	if first := r.waiters.Front(); first != nil {
		decide := r.waiters.Remove(first).(context.CancelCauseFunc) //nolint:errcheck // nothing else is stored
		r.take()
		decide(ErrGranted)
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
