package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// The errors of a Sink. Package sinks documents them.
var (
	ErrClosed        = errors.New("millrace: the sink has ended")
	ErrNoSubscribers = errors.New("millrace: the sink has no subscriber")
	ErrTaken         = errors.New("millrace: the unicast sink has a subscriber already")
	ErrDeadlock      = fmt.Errorf("%w, and only the subscriber that calls Emit could make room", errFull)
)

// SinkConfig describes a Sink.
type SinkConfig struct {
	Config
	Exclusive bool // it takes one member at a time
	Attended  bool // it takes no element while it has no member
}

// A Sink is a hub that any number of goroutines feed.
//
// Invariants:
//   - An element holds a place from before it is accepted until the hub lets go
//     of it, so what is accepted always fits.
//   - While a producer waits, every place that becomes free is granted to one.
//   - A producer delivers at most one batch in place, and leaves the next to a
//     goroutine. So the others cannot keep it from returning.
type Sink[T any] struct {
	hub[T]
	config SinkConfig
	grants chan struct{} // places that are kept for producers that have waited
	closed chan struct{}
	flush  func() // posts deliver

	intake   sync.Mutex
	inbox    []T
	batch    []T // with the flush that is under way
	pending  int // places that are granted, or whose elements have yet to be pushed
	logged   int
	stalled  bool // a slow member holds a whole buffer of expired elements
	waiting  int  // producers that have no grant yet
	flushing bool
	closing  bool
	last     error
	present  int
}

// NewSink returns an open Sink.
func NewSink[T any](config SinkConfig) *Sink[T] {
	s := &Sink[T]{config: config, grants: make(chan struct{}, math.MaxInt), closed: make(chan struct{})}
	s.init(config.Config, func() {
		s.admit()
		if s.log.trim() > 0 {
			s.recount(0)
		}
	})
	s.flush = s.loop.Poster(func() { sendAs(s.loop, s.deliver) })
	s.loop.OnClose = func(err error) { // after a Goexit in a member
		s.intake.Lock()
		s.closeLocked(err)
		s.intake.Unlock()
		s.abort(err)
	}
	return s
}

// Plan returns the stream of a member. An isolated one runs apart from the producers.
func (s *Sink[T]) Plan(name string, isolated bool) *stream.Plan[T] {
	join := s.join
	var traits meta.Traits
	if s.config.History == 0 {
		traits = meta.Volatile
	}
	return loop.Hosted(meta.Stage{Name: name, Traits: traits}, isolated, func(sc *scope.Scope, down stream.Receiver[T]) stream.Subscription {
		if traits != 0 {
			sc.CannotReplay(name)
		}
		return &member[T]{scope: sc, down: down, join: join, mode: loop.Own}
	})
}

func (s *Sink[T]) join(m *member[T]) error {
	s.intake.Lock()
	defer s.intake.Unlock()
	if s.config.Exclusive && s.present > 0 {
		return ErrTaken
	}
	s.present++
	m.onLeave = func() {
		s.intake.Lock()
		defer s.intake.Unlock()
		s.present--
	}
	s.enrol(m)
	return nil
}

// Members returns how many subscribers there are.
func (s *Sink[T]) Members() int {
	s.intake.Lock()
	defer s.intake.Unlock()
	return s.present
}

// Backlog returns how many elements wait for a first member, beyond the history.
func (s *Sink[T]) Backlog() int {
	s.intake.Lock()
	defer s.intake.Unlock()
	if s.config.History > 0 || s.present > 0 {
		return 0
	}
	return s.pending + s.logged
}

// TryEmit accepts v if there is room. If it is the last, the Sink completes with it.
func (s *Sink[T]) TryEmit(v T, last bool) error {
	s.intake.Lock()
	if !s.hasRoomLocked() {
		defer s.intake.Unlock()
		return cmp.Or(s.refusalLocked(), errFull)
	}
	return s.acceptAndUnlock(v, last)
}

func (s *Sink[T]) hasRoomLocked() bool { return s.pending+s.logged < s.config.Capacity() && !s.stalled }

var errFull = fmt.Errorf("%w: the sink's buffer is full", millrace.ErrOverflow)

// Emit waits for room, and accepts v.
func (s *Sink[T]) Emit(ctx context.Context, v T) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.intake.Lock()
	if s.hasRoomLocked() || s.refusalLocked() != nil {
		return s.acceptAndUnlock(v, false)
	}
	s.waiting++
	s.intake.Unlock()
	if isSendingFor(s.loop) { // room is made only behind the gate, which this goroutine has
		s.stopWaiting()
		return ErrDeadlock
	}
	var err error
	new(pool.Caller).Park(ctx, func() { err = s.awaitGrant(ctx) })
	if err != nil {
		return err
	}
	s.intake.Lock()
	s.pending--
	return s.acceptAndUnlock(v, false)
}

func (s *Sink[T]) awaitGrant(ctx context.Context) error {
	select {
	case <-s.grants:
		return nil
	case <-s.closed:
		s.stopWaiting()
		return ErrClosed
	case <-ctx.Done():
		s.stopWaiting()
		return context.Cause(ctx)
	}
}

// stopWaiting gives a place back if every waiting producer has been granted one.
func (s *Sink[T]) stopWaiting() {
	s.intake.Lock()
	defer s.intake.Unlock()
	if s.waiting > 0 {
		s.waiting--
		return
	}
	<-s.grants
	s.pending--
}

func (s *Sink[T]) refusalLocked() error {
	switch {
	case s.closing:
		return ErrClosed
	case s.config.Attended && s.present == 0:
		return ErrNoSubscribers
	}
	return nil
}

func (s *Sink[T]) acceptAndUnlock(v T, last bool) error {
	if err := s.refusalLocked(); err != nil {
		s.grantLocked()
		s.intake.Unlock()
		return err
	}
	s.pending++
	if s.inbox = append(s.inbox, v); last {
		s.closeLocked(nil)
	}
	s.flushAndUnlock()
	return nil
}

// Close ends the Sink with outcome, behind the elements that it has accepted.
func (s *Sink[T]) Close(outcome error) error {
	s.intake.Lock()
	if !s.closeLocked(outcome) {
		s.intake.Unlock()
		return ErrClosed
	}
	s.flushAndUnlock()
	return nil
}

// Abort ends the Sink with err, ahead of the elements that it holds, and calls then with
// those that no member has had. A Sink that was closed and owes nothing keeps its outcome.
func (s *Sink[T]) Abort(err error, then func(unsent []T)) {
	s.intake.Lock()
	s.closeLocked(err)
	s.intake.Unlock()
	s.loop.Post(func() {
		s.intake.Lock()
		unsent := slices.Concat(s.log.unheard(), s.batch, s.inbox)
		s.batch, s.inbox = nil, nil
		s.intake.Unlock()
		if len(unsent) > 0 || len(s.behind) > 0 {
			s.abort(err)
		} else if !s.ended {
			s.end(s.last)
		}
		fault.Guard(func() { then(unsent) }, s.loop.Scope().Report)
	})
}

func (s *Sink[T]) closeLocked(outcome error) (first bool) {
	if s.closing {
		return false
	}
	s.closing, s.last = true, outcome
	close(s.closed)
	return true
}

func (s *Sink[T]) flushAndUnlock() {
	busy := s.flushing
	if !busy {
		s.flushing, s.batch, s.inbox = true, s.inbox, s.batch
	}
	s.intake.Unlock()
	if !busy {
		s.flush()
	}
}

func (s *Sink[T]) deliver() {
	if s.ended {
		return
	}
	batch := s.batch
	s.batch = batch[:0] // an Abort after a Goexit must not find them
	for i, v := range batch {
		if i > 0 {
			s.recount(1)
		}
		s.push(v)
		s.log.trim()
	}
	clear(batch)
	s.intake.Lock()
	s.recountLocked(min(len(batch), 1))
	more, closing := len(s.inbox) > 0, s.closing
	s.flushing = more || closing
	if more {
		s.batch, s.inbox = s.inbox, s.batch
		go s.flush()
	}
	s.intake.Unlock()
	if closing && !more {
		s.end(s.last)
	}
}

// recount takes note of the log, and of elements that have been pushed.
func (s *Sink[T]) recount(pushed int) {
	s.intake.Lock()
	defer s.intake.Unlock()
	s.recountLocked(pushed)
}

func (s *Sink[T]) recountLocked(pushed int) {
	s.pending, s.logged, s.stalled = s.pending-pushed, s.log.len(), s.log.overdue() >= s.config.Buffer
	s.grantLocked()
}

func (s *Sink[T]) grantLocked() {
	for ; s.waiting > 0 && s.hasRoomLocked(); s.waiting-- {
		s.pending++
		s.grants <- struct{}{}
	}
}
