package hub

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Shared is a source with at most one Connection that takes members.
type Shared[T any] struct {
	source *stream.Plan[T]
	config Config

	mu     sync.Mutex // never held across a callback
	latest *Connection[T]
}

// NewShared returns a Shared that is not connected.
func NewShared[T any](source *stream.Plan[T], config Config) *Shared[T] {
	return &Shared[T]{source: source, config: config}
}

// Terms say what a subscription does to the connection.
type Terms struct {
	Quorum  int           // connect at so many subscribers; 0 never does
	Counted bool          // the quorum must be there at once, and the last to leave disconnects
	Grace   time.Duration // how long that waits for a new subscriber
	Once    bool          // an ended connection serves nobody, even if it has a history
	Keep    bool          // an ended connection serves later subscribers
	Cache   time.Duration // a completed one does so for this long, which may be Instant
}

// Instant is a Cache or a MaxAge that has always expired.
const Instant = time.Duration(-1)

// ForEver is a Cache that does not expire.
const ForEver = time.Duration(math.MaxInt64)

// Plan returns the stream of a member on the given terms. With a history, each
// member runs apart from the others.
func (s *Shared[T]) Plan(name string, terms Terms) *stream.Plan[T] {
	stage := meta.Stage{Name: name, Upstream: s.source, Buffer: s.config.Capacity(), Traits: meta.Detached}
	if s.config.History == Everything {
		stage.Buffer = meta.Collects
	}
	join := func(m *member[T]) error {
		s.join(m, terms)
		return nil
	}
	return loop.Hosted(stage, s.config.History > 0, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		return &member[T]{scope: sc, down: down, join: join, mode: loop.Async}
	})
}

func (s *Shared[T]) join(m *member[T], terms Terms) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.currentLocked()
	m.onLeave = func() { s.leave(c, m) }
	c.enrol(m)
	c.joined++
	c.present++
	c.kept = c.kept || terms.Keep
	c.once = c.once || terms.Once
	c.cache = cmp.Or(max(c.cache, terms.Cache), terms.Cache)
	c.stopGrace()
	count := c.joined
	if terms.Counted {
		count, c.counted, c.grace = c.present, true, terms.Grace
	}
	if terms.Quorum > 0 && count >= terms.Quorum {
		c.connectLocked(context.WithoutCancel(m.scope), m.scope)
	}
}

func (s *Shared[T]) leave(c *Connection[T], m *member[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.lingering = slices.DeleteFunc(c.lingering, func(left *member[T]) bool { return !left.out.Sending() })
	alone := len(c.lingering) == 0
	if m.out.Sending() {
		c.lingering = append(c.lingering, m)
	}
	c.present--
	if c.present > 0 || !c.connected {
		return
	}
	if c.counted && c.grace == 0 && !c.retired.Load() {
		c.stopLocked(scope.ErrCancelled)
	}
	if c.retired.Load() && alone && !m.dismissed.Load() { // with another member's callback, it would wait for that
		c.awaitIdle(m.scope, m)
	}
	if !c.counted || c.retired.Load() {
		return
	}
	joined := c.joined
	c.graceTimer = time.AfterFunc(c.grace, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if c.joined == joined {
			c.stopLocked(scope.ErrCancelled)
		}
	})
}

func (c *Connection[T]) stopGrace() {
	if c.graceTimer != nil {
		c.graceTimer.Stop()
		c.graceTimer = nil
	}
}

// Connect subscribes to the source, unless that has been done, until ctx ends.
func (s *Shared[T]) Connect(ctx context.Context) *Connection[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.latest; c != nil && c.concluded {
		s.retireLocked(c)
	}
	c := s.currentLocked()
	c.connectLocked(ctx, nil)
	return c
}

// ConnectForGood subscribes to the source, unless that has been done, and keeps the
// connection for later subscribers.
func (s *Shared[T]) ConnectForGood() {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.currentLocked()
	c.kept = true
	c.connectLocked(context.Background(), nil)
}

// connectLocked starts the source. From, if given, lends its discard hook and its scheduler.
func (c *Connection[T]) connectLocked(ctx context.Context, from *scope.Scope) {
	if !c.connected {
		c.connected = true
		c.loop.PostAsync(func() { c.open(ctx, from) })
	}
}

func (s *Shared[T]) currentLocked() *Connection[T] {
	if c := s.latest; c != nil && c.concluded && c.cache != 0 && clock.Now()-c.concludedAt >= c.cache {
		s.retireLocked(c)
	}
	if s.latest == nil {
		s.latest = newConnection(s)
	}
	return s.latest
}

// conclude notes that the source of c has ended, and retires c unless it is to stay.
func (s *Shared[T]) conclude(c *Connection[T], outcome error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.concluded, c.concludedAt = true, clock.Now()
	stays := c.kept || s.config.History > 0
	if c.cache != 0 {
		stays = outcome == nil
	}
	if c.counted || c.once || !stays {
		s.retireLocked(c)
	}
}

func (s *Shared[T]) retireLocked(c *Connection[T]) {
	c.retired.Store(true)
	if c.stopGrace(); s.latest == c {
		s.latest = nil
	}
}

// Pending returns the Connection that a subscriber would join now.
func (s *Shared[T]) Pending() *Connection[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.currentLocked()
}
