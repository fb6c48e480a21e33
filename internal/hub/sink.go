package hub

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// The errors of a Sink. Package sinks documents them.
var (
	ErrClosed        = errors.New("millrace: the sink has ended")
	ErrNoSubscribers = errors.New("millrace: the sink has no subscriber")
	ErrTaken         = errors.New("millrace: the unicast sink has a subscriber already")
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
//   - An element holds a place in room from before it is accepted until the hub
//     lets go of it, so what is accepted always fits.
//   - A producer delivers at most one batch in place, and leaves the next to a
//     goroutine. So the others cannot keep it from returning.
type Sink[T any] struct {
	hub[T]
	config SinkConfig
	room   chan struct{}
	closed chan struct{}
	flush  func() // posts deliver
	batch  []T

	intake   sync.Mutex
	inbox    []T
	flushing bool
	closing  bool
	last     error
	present  int
}

// NewSink returns an open Sink.
func NewSink[T any](config SinkConfig) *Sink[T] {
	s := &Sink[T]{config: config, room: make(chan struct{}, config.Capacity()), closed: make(chan struct{})}
	s.init(config.Config, func() {
		s.admit()
		s.free(s.log.trim())
	})
	s.flush = s.loop.Poster(s.deliver)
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
	if s.config.History > 0 || s.Members() > 0 {
		return 0
	}
	return len(s.room)
}

// TryEmit accepts v if there is room. If it is the last, the Sink completes with it.
func (s *Sink[T]) TryEmit(v T, last bool) error {
	select {
	case s.room <- struct{}{}:
		return s.accept(v, last)
	default:
	}
	s.intake.Lock()
	defer s.intake.Unlock()
	if err := s.refusalLocked(); err != nil {
		return err
	}
	return errFull
}

var errFull = fmt.Errorf("%w: the sink's buffer is full", millrace.ErrOverflow)

// Emit waits for room, and accepts v.
func (s *Sink[T]) Emit(ctx context.Context, v T) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := s.TryEmit(v, false); !errors.Is(err, errFull) {
		return err
	}
	select {
	case s.room <- struct{}{}:
		return s.accept(v, false)
	case <-s.closed:
		return ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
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

func (s *Sink[T]) accept(v T, last bool) error {
	s.intake.Lock()
	if err := s.refusalLocked(); err != nil {
		s.intake.Unlock()
		s.free(1)
		return err
	}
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
		unsent := append(s.log.unheard(), s.inbox...)
		s.inbox = nil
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
	s.flushing = true
	s.intake.Unlock()
	if !busy {
		s.flush()
	}
}

func (s *Sink[T]) deliver() {
	s.intake.Lock()
	s.batch, s.inbox = s.inbox, s.batch[:0]
	closing := s.closing
	s.intake.Unlock()
	if s.ended {
		return
	}
	for _, v := range s.batch {
		held := s.log.len()
		s.push(v)
		s.log.trim()
		s.free(held + 1 - s.log.len())
	}
	if clear(s.batch); closing {
		s.end(s.last)
		return
	}
	s.intake.Lock()
	defer s.intake.Unlock()
	if s.flushing = len(s.inbox) > 0 || s.closing; s.flushing {
		go s.flush()
	}
}

func (s *Sink[T]) free(places int) {
	for range places {
		<-s.room
	}
}
