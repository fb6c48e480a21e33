package single

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// Timeout returns the Node that fails when src has not ended within limit. The
// callbacks of src see that as the deadline of their context.
func Timeout[T any](src *Node[T], limit time.Duration) *Node[T] { return newTimeout(src, limit, nil) }

// newTimeout is Timeout that fails with expiry, if that is given.
func newTimeout[T any](src *Node[T], limit time.Duration, expiry error) *Node[T] {
	t := &timeout[T]{src: src}
	t.deadline.limit, t.deadline.expiry = limit, expiry
	return t.node.Init(t, src.Facts().Below(meta.Detached|meta.Calls))
}

type timeout[T any] struct {
	node Node[T]
	src  *Node[T]

	k        Cont[T]
	result   result[T]
	deadline deadline
}

func (t *timeout[T]) Describe() (string, meta.Node, *pool.Target) { return "Timeout", t.src, nil }

func (t *timeout[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !t.node.Claim() {
		t = &timeout[T]{src: t.src, deadline: deadline{limit: t.deadline.limit, expiry: t.deadline.expiry}}
	}
	t.k = k
	t.deadline.start(sc, t)
	return t.src.Start(&t.deadline.race.Above, t)
}

func (t *timeout[T]) Resume(v T, err error) Step {
	t.result = result[T]{v, err}
	return t
}

func (t *timeout[T]) Run(Worker) Step {
	d := &t.deadline
	if !d.race.Finish() {
		defer d.race.Leave()
		d.race.Above.Report(t.result.replace(&d.race.Above, nil))
		return nil
	}
	t.result.err = d.blame(t.result.err)
	d.leave(Outcome(t.result.err))
	return t.Fail(nil)
}

// Fail goes on after a Goexit in what the end of the work has set off.
func (t *timeout[T]) Fail(error) Step {
	if t.deadline.race.Expired() {
		return nil
	}
	k := t.k
	t.k = nil
	return k.Resume(t.result.take())
}

// Fire is called when the clock has run out.
func (t *timeout[T]) Fire() {
	d := &t.deadline
	won := d.race.Expire()
	d.race.StopWaiting()
	if !won {
		return
	}
	var none T
	k, err := t.k, cmp.Or(d.race.Above.Interruption(), d.err())
	t.k = nil
	defer func() { Drive(k.Resume(none, d.race.Above.InDoubt(err)), Worker{}) }()
	d.race.GiveUp(err)
}

// A deadline is the part of a timeout that does not depend on the type. As a context, it
// has the values of the stages above.
type deadline struct {
	context.Context
	limit  time.Duration
	expiry error
	at     time.Time
	race   scope.Race
	timer  scope.Timer
	arming sync.Once
	armed  atomic.Bool
}

// start runs the clock only once the value is wanted.
func (d *deadline) start(sc *scope.Scope, owner interface{ Fire() }) {
	d.Context, d.timer.Owner = sc.Values(), owner
	d.race.Open(sc, d)
	d.race.Above.SetDeadline(d)
	if sc.AwaitedDemand() == nil {
		d.arm()
	} else {
		sc.OnDemand(d.arm)
	}
}

func (d *deadline) arm() {
	d.arming.Do(func() {
		now := time.Now()
		d.at = now.Add(d.limit)
		d.race.Above.StartTimer(&d.timer, clock.At(now), clock.After(clock.At(now), d.limit))
		d.armed.Store(true)
	})
}

func (d *deadline) Deadline() (time.Time, bool) {
	if !d.armed.Load() && d.race.Above.AwaitedDemand() == nil {
		d.arm() // the demand has only just come
	}
	if !d.armed.Load() {
		return d.Context.Deadline()
	}
	if earlier, ok := d.Context.Deadline(); ok && earlier.Before(d.at) {
		return earlier, true
	}
	return d.at, true
}

func (d *deadline) String() string {
	return fmt.Sprintf("%v.WithTimeout(%v)", scope.Describe(d.Context), d.limit)
}

func (d *deadline) err() error {
	if d.expiry != nil {
		return d.expiry
	}
	return scope.TimeoutError(d.limit)
}

// blame makes a timeout of the error of a driver that noticed the deadline first.
func (d *deadline) blame(err error) error {
	if Outcome(err) == nil || !d.armed.Load() || time.Now().Before(d.at) || d.race.Above.Ended() || errors.Is(err, millrace.ErrTimeout) {
		return err
	}
	return d.race.Above.InDoubt(fmt.Errorf("%w: %w", d.err(), err))
}

func (d *deadline) leave(outcome error) {
	defer d.race.Leave()
	d.race.Above.Stop(outcome)
}

// Idle is called when the work has ended, and its callbacks have returned.
func (d *deadline) Idle() {
	if !d.armed.Load() {
		d.arming.Do(func() {})
	}
	d.race.Above.StopTimer(&d.timer)
	d.race.StopWaiting()
}
