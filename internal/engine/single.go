package engine

import (
	"context"
	"sync/atomic"

	"github.com/millrace-go/millrace/internal/fault"
)

// once is the state of a source that acts at most one time: whoever claims it
// sends the end.
type once struct {
	claimed atomic.Bool
	down    Ender
}

func (o *once) claim[_ lazy]() bool { return o.claimed.CompareAndSwap(false, true) }

func (o *once) Request(int64) {}

func (o *once) Cancel() {
	if o.claim() {
		o.down.End(ErrCancelled)
	}
}

// Never returns the Plan of a stream that sends nothing.
func Never[T any]() *Plan[T] {
	return Wire(Stage{Name: "Never", Traits: Single | Detached}, func(_ *Scope, down Sink[T]) Subscription {
		return &once{down: down.Ender}
	})
}

// Ended returns the Plan of a stream that ends at once: with err or, if that is nil, complete.
func Ended[T any](err error) *Plan[T] {
	stage := Stage{Name: "Error", Traits: Single | Inline}
	if err == nil {
		stage.Name = "Empty"
	}
	return Wire(stage, func(_ *Scope, down Sink[T]) Subscription {
		return &ended{once{down: down.Ender}, err}
	})
}

type ended struct {
	once
	err error
}

func (e *ended) Request(int64) {
	if e.claim() {
		e.down.End(e.err)
	}
}

// Just returns the Plan of one value.
func Just[T any](value T) *Plan[T] {
	p := &justPlan[T]{value: value}
	p.plan.op, p.plan.known.traits = p, Single|Inline|computed
	return &p.plan
}

type justPlan[T any] struct {
	plan  Plan[T]
	value T
}

// Constant returns the value of a Plan made by Just, which needs no subscription.
func (p *Plan[T]) Constant[_ lazy]() (value T, ok bool) {
	if just, ok := p.op.(*justPlan[T]); ok {
		return just.value, true
	}
	return value, false
}

func (p *justPlan[T]) describe() Stage { return Stage{Name: "Just"} }

func (p *justPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return &just[T]{once{down: down.Ender}, down.Next, p, scope}
}

type just[T any] struct {
	once
	next  func(T) bool
	plan  *justPlan[T]
	scope *Scope
}

// Cancel discards the value, which has often been handed over by a stage that
// counts on it coming back.
func (j *just[T]) Cancel() {
	if j.claim() {
		defer j.down.End(ErrCancelled)
		j.scope.Discard(j.plan.value)
	}
}

func (j *just[T]) Request(n int64) {
	if n > 0 && j.claim() {
		var err error
		defer finish(j.down, &err)
		err = errUnwound
		j.next(j.plan.value)
		err = nil
	}
}

// errUnwound stands in for the outcome while a call that may not return is made.
var errUnwound error = unwound{}

type unwound struct{}

func (unwound) Error() string { return "millrace: a callback did not return" }

// finish, when deferred, ends down with the outcome or with the panic in flight.
func finish(down Ender, outcome *error) {
	if _, ok := (*outcome).(unwound); ok { //nolint:errorlint // it is never wrapped
		*outcome = fault.Panic(recover())
	}
	down.End(*outcome)
}

// Func returns the Plan of one call of fn, made when its value is first requested.
func Func[T any](fn func(context.Context) (T, error)) *Plan[T] {
	p := &funcPlan[T]{fn: fn}
	p.plan.op, p.plan.known.traits = p, Single|Inline
	return &p.plan
}

type funcPlan[T any] struct {
	plan Plan[T]
	fn   func(context.Context) (T, error)
}

func (p *funcPlan[T]) describe() Stage { return Stage{Name: "FromFunc"} }

func (p *funcPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	return &funcCall[T]{once{down: down.Ender}, down.Next, scope, p.fn}
}

type funcCall[T any] struct {
	once
	next  func(T) bool
	scope *Scope
	fn    func(context.Context) (T, error)
}

func (f *funcCall[T]) Request(n int64) {
	if n == 0 || !f.claim() {
		return
	}
	err := f.scope.Interruption()
	defer finish(f.down, &err)
	if err == nil {
		err = errUnwound
		err = f.call()
	}
}

func (f *funcCall[T]) call() error {
	value, err := f.fn(f.scope)
	if err != nil {
		return err
	}
	if err := f.scope.Interruption(); err != nil {
		f.scope.Discard(value)
		return err
	}
	f.next(value)
	return nil
}
