package delivery

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/mono"
)

// Committed returns the flow of a source that remembers a position, such as a line of a
// file or a cursor. It calls commit with the last message of the longest finished prefix,
// so the next run starts after that one.
//
//	read      1 2 3 4 5
//	finished    2     1   4 5   3
//	commit            2         5
//
// Commits run beside the flow, one at a time, whenever the prefix has grown. However the
// flow ends, commit is called for what is finished by then. After a cancellation that
// last call gets a ctx that is still live, but a deadline or a grace period bounds it too.
// A failed commit is the flow's error, and the last commit.
//
// It stops reading while [DefaultWindow] messages are uncommitted. It takes [Window]
// and [OnFailure].
func Committed[T any](src millrace.Publisher[T], commit func(context.Context, T) error, options ...Option) Flow[T] {
	s, err := configure[T](fault.Check("Committed").Given("commit", commit != nil), options)
	limit := DefaultWindow
	if err == nil && s.window != nil {
		limit, err = *s.window, fault.Check("Committed").AtLeast("Window", *s.window, 1).Err
	}
	if err != nil {
		return Error[T](err)
	}
	return newFlow(func(r *run) flux.Flux[item[T]] {
		c := &committer[T]{run: r, commit: commit, limit: int64(limit), window: window[T]{early: map[int64]bool{}}}
		c.awaited.Store(-1)
		r.onEnd(c.close)
		l := &ledger[numbered[T]]{settle: c.settle, log: c, original: func(n numbered[T]) any { return n.message }}
		if s.onFailure != nil {
			l.onFailure = func(ctx context.Context, n numbered[T], err error) error { return s.onFailure(ctx, n.message, err) }
		}
		return l.serve(r, drained(r, src).ConcatMap(func(message T) flux.Flux[item[T]] {
			number, full := c.add(message)
			one := flux.Just(item[T]{message, l.issue(numbered[T]{message, number})})
			if full { // ConcatMap takes the next message only when this stream has ended
				return one.ConcatWith(mono.Create(c.awaitRoom))
			}
			return one
		}))
	})
}

type numbered[T any] struct {
	message T
	number  int64
}

// A committer is the window of one run. A goroutine commits for it while the prefix
// is ahead of the last commit.
type committer[T any] struct {
	run     *run
	commit  func(context.Context, T) error
	limit   int64
	flush   func()
	awaited atomic.Int64 // the unfinished message that keeps the window full, or an earlier one
	running sync.WaitGroup

	mu         sync.Mutex
	window     window[T]
	committed  int64 // how many
	committing bool  // stays set after a failure
	resume     func()
	err        error
}

func (c *committer[T]) add(message T) (number int64, full bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	number = c.window.add(message)
	return number, c.check()
}

// check reports whether the window is full. If no commit can change that, it has the
// oldest message flushed out of any batch that waits for more.
func (c *committer[T]) check() (full bool) {
	full = c.window.total()-c.committed >= c.limit
	if full && c.window.prefix == c.committed {
		c.awaited.Store(c.committed)
		c.flush()
	}
	return full
}

// awaitRoom starts a Mono that is empty once the window has room.
func (c *committer[T]) awaitRoom(_ context.Context, done func(item[T], error)) {
	resume := func() { done(item[T]{}, millrace.ErrEmpty) }
	c.mu.Lock()
	full := c.check()
	if full {
		c.resume = resume
	}
	c.mu.Unlock()
	if !full {
		resume()
	}
}

func (c *committer[T]) settle(n numbered[T], err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && c.window.finish(n.number) && !c.committing {
		c.committing = true
		c.running.Go(c.catchUp)
	}
}

func (c *committer[T]) catchUp() {
	fault.Try(func() (err error) {
		for due := true; due && err == nil && c.run.ctx.Err() == nil; {
			due, err = c.commitPrefix(c.run.ctx)
		}
		return err
	}, func(err error) {
		if err == nil || c.run.ctx.Err() != nil && !isPanic(err) { // close tries again
			return
		}
		c.mu.Lock()
		c.err = err
		c.mu.Unlock()
		c.run.abort(err)
	})
}

// commitPrefix reports whether the prefix had grown, and commits it if so.
func (c *committer[T]) commitPrefix(ctx context.Context) (due bool, _ error) {
	c.mu.Lock()
	prefix, last := c.window.prefix, c.window.last
	due = prefix > c.committed
	c.committing = due
	c.mu.Unlock()
	if !due {
		return false, nil
	}
	if err := c.commit(ctx, last); err != nil {
		return true, fmt.Errorf("delivery: commit: %w", join(err, context.Cause(ctx)))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.committed = prefix
	if c.resume != nil {
		c.running.Go(c.resume) // it runs the stages below, which must not delay the next commit
		c.resume = nil
	}
	return true, nil
}

func (c *committer[T]) close(context.Context, error) error {
	c.running.Wait()
	if c.err != nil {
		return c.err
	}
	c.resume = nil
	ctx, cancel := pastCancellation(c.run.ctx)
	defer cancel()
	_, err := c.commitPrefix(ctx)
	return err
}

// pastCancellation returns ctx, unless that has been cancelled for a reason other than time.
// It then returns one that is live until the same deadline.
func pastCancellation(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() == nil || permit.IsTimeout(context.Cause(ctx)) || permit.IsTimeout(ctx.Err()) {
		return ctx, func() {}
	}
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

// These implement flow.Log.

func (c *committer[T]) Join(stages flow.Stages)    { c.flush = stages.Flush }
func (c *committer[T]) Awaited(n numbered[T]) bool { return c.awaited.Load() == n.number }
func (*committer[T]) Withdrawn(numbered[T]) bool   { return false }

func (c *committer[T]) Lag() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int(c.window.total() - c.committed)
}
