package delivery

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
)

// A run is the state of one call of ForEach. Each stage assembles those above it, so
// they find here what it has asked for, and it finds what they have said of themselves.
type run struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	// failed ends at the first failure that no handler took. The stream may go on after
	// it, under flux.DelayErrors or while the run winds down.
	failed     context.Context
	markFailed context.CancelFunc

	stops   []context.Context // of DrainOn
	flushes []func()          // of the stages that wait for what the source does
	join    func(flow.Stages) // of the source's log, if it has one

	calls *calls // nil unless the source has partitions

	explaining  bool // no callback may run
	partitioned bool // each item so far belongs to one partition
	batches     bool
	hasHandler  bool // for failures, so they must be told from refusals
	windsDown   bool // after a failure; see failLater
	slots       int  // the concurrency of the stages so far

	// closers run in reverse, so a source settles its messages before it is released.
	closers []func(ctx context.Context, outcome error) error
	lag     atomic.Pointer[func() int]

	countConsumerFailure atomic.Pointer[func()] // nil unless the flow is watched

	mu  sync.Mutex
	err error // what went wrong outside the stages
}

func newRun(ctx context.Context) *run {
	r := new(run)
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.failed, r.markFailed = context.WithCancel(context.Background())
	return r
}

func (r *run) onEnd(closer func(ctx context.Context, outcome error) error) {
	r.closers = append(r.closers, closer)
}

// abort fails the run from outside its stages, even if they have ended.
func (r *run) abort(err error) {
	r.noteError(err)
	r.cancel(err)
}

func (r *run) noteError(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = join(r.err, err)
}

func (r *run) notedError() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}

func (r *run) flush() {
	for _, flush := range r.flushes {
		flush()
	}
}

// signals returns a stream that sends value after each call of send, or once after several.
func signals[T any](value T) (_ flux.Flux[T], send func()) {
	pending := make(chan T, 1)
	return flux.FromChan(pending), func() {
		select {
		case pending <- value:
		default: // one is on its way
		}
	}
}

// end is called once every callback has returned. It adds the errors of the closers to outcome.
func (r *run) end(outcome error) error {
	defer r.cancel(nil)
	ctx := context.WithoutCancel(r.ctx)
	for _, closer := range slices.Backward(r.closers) {
		fault.Try(func() error { return closer(ctx, outcome) }, func(err error) { outcome = join(outcome, err) })
	}
	return join(outcome, r.notedError())
}

// join is errors.Join that leaves a lone error as it is, and repeats none.
func join(first, second error) error {
	switch {
	case second == nil || errors.Is(first, second):
		return first
	case first == nil || errors.Is(second, first):
		return second
	}
	return errors.Join(first, second)
}

// A runSet is the runs of one source that are under way. The zero Flow has a nil one.
type runSet struct {
	mu   sync.Mutex
	runs []*run
}

func (s *runSet) add(r *run) (remove func()) {
	if s == nil {
		return func() {}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, r)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.runs = slices.DeleteFunc(s.runs, func(other *run) bool { return other == r })
	}
}

func (s *runSet) lag() (total int) {
	if s == nil {
		return 0
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.runs {
		total += r.Lag()
	}
	return total
}

// Lag implements meta.Flow.
func (r *run) Lag() int {
	if lag := r.lag.Load(); lag != nil {
		return (*lag)()
	}
	return 0
}

// OnConsumerFailure implements meta.Flow.
func (r *run) OnConsumerFailure(count func()) { r.countConsumerFailure.Store(&count) }
