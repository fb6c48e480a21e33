package pool

import (
	"errors"
	"fmt"

	"github.com/millrace-go/millrace/internal/fault"
)

// Scheduler is schedulers.Scheduler, which this package cannot import.
type Scheduler interface {
	Schedule(task func()) error
}

// A Target is a Scheduler as the engine sees it. Unless it is InPlace, exactly
// one of Pool, Shared and Foreign says where tasks go.
type Target struct {
	Name     string
	InPlace  bool
	Anywhere bool // it runs each task on a plain goroutine, with no cap
	Pool     *Pool
	Shared   *Shared
	Foreign  Scheduler
	Decorate func(task func()) func()
}

// A Queue is a Foreign scheduler that runs one task at a time, and that can
// drop those it has accepted.
type Queue interface {
	Submit(task *Task) error
	Withdraw(task *Task)
}

// A Ref is embedded by the module's own schedulers, to lead TargetOf to their
// Target without exporting it.
type Ref struct {
	owner  Scheduler
	target *Target
}

// Bind makes target the engine's view of owner, which embeds r.
func Bind(r *Ref, owner Scheduler, target *Target) { *r = Ref{owner, target} }

func (r *Ref) ref() *Ref { return r }

// TargetOfOwn is [TargetOf] for one of the module's own schedulers that is not nil.
func TargetOfOwn(s interface{ ref() *Ref }) *Target { return s.ref().target }

// TargetOf returns the engine's view of s, or nil if s is nil or a nil pointer to one of ours.
func TargetOf(s Scheduler) *Target {
	if s == nil {
		return nil
	}
	// A user's type that embeds one of ours may override Schedule, so only the
	// owner itself is bypassed.
	if own, ok := s.(interface{ ref() *Ref }); ok {
		if fault.IsNilPointer(s) {
			return nil // its promoted methods would panic
		}
		if ref := own.ref(); ref.owner == s {
			return ref.target
		}
	}
	name := fmt.Sprintf("%T", s)
	if named, ok := s.(fmt.Stringer); ok {
		name = named.String()
	}
	return &Target{Name: name, Foreign: s}
}

// Limiter returns the pool that the calling goroutine's tasks would go to, or
// nil if t has none.
func (t *Target) Limiter() *Pool {
	if t.Shared != nil {
		return t.Shared.In(CurrentBubble()).Pool
	}
	return t.Pool
}

// Schedule is Submit for a plain function.
func (t *Target) Schedule(task func()) error {
	if t.Decorate == nil {
		if limiter := t.Limiter(); limiter != nil {
			return limiter.SubmitFunc(task)
		}
	}
	return t.Submit(&Task{Job: Func(task)})
}

// Submit hands task over, or returns an error that wraps ErrRejected.
func (t *Target) Submit(task *Task) error {
	task = t.Decorated(task)
	if limiter := t.Limiter(); limiter != nil {
		return limiter.Submit(task)
	}
	if t.InPlace {
		task.Job.Run()
		return nil
	}
	if t.Anywhere {
		go task.runLogged()
		return nil
	}
	if queue, ok := t.Foreign.(Queue); ok {
		return queue.Submit(task)
	}
	return Refusal(t.Name, func() error { return t.Foreign.Schedule(task.Job.Run) })
}

// Offer hands job over if t is a plain pool with a free slot. A refusal is not a rejection.
func (t *Target) Offer(job Job) bool {
	return t.Pool != nil && t.Decorate == nil && t.Pool.Offer(job)
}

// Withdraw takes task out of t's queue if it can. Otherwise the task still runs.
func (t *Target) Withdraw(task *Task) {
	if t.Pool != nil {
		t.Pool.Withdraw(task)
	} else if queue, ok := t.Foreign.(Queue); ok {
		queue.Withdraw(task)
	}
}

// Refusal runs the submit of a foreign executor, and turns its error or panic
// into a rejection.
func Refusal(name string, submit func() error) (err error) {
	fault.Try(submit, func(cause error) {
		if err = cause; cause != nil && !errors.Is(cause, ErrRejected) {
			err = fmt.Errorf("%w: scheduler %q: %w", ErrRejected, name, cause)
		}
	})
	return err
}

// IsNoHop reports whether scheduling on t is the same as not scheduling.
func (t *Target) IsNoHop() bool { return t.InPlace && t.Decorate == nil }

// Goroutines runs each task on a new goroutine.
var Goroutines = &Target{Name: "goroutine", Foreign: spawner{}, Anywhere: true}

type spawner struct{}

func (spawner) Schedule(task func()) error {
	go RunLogged(task)
	return nil
}
