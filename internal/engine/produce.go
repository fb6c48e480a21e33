package engine

import (
	"context"
	"iter"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// Generate returns the Plan that calls a function once for each element that is
// wanted, until it reports no more. Setup makes that function for one
// subscription, as part of attaching.
func Generate[T any](name string, setup func() func(context.Context) (v T, more bool, err error)) *Plan[T] {
	return NewMachine(Stage{Name: name, Traits: Inline | Blocking}, func(m *Machine[T]) func() {
		next := setup()
		return func() {
			for budget := laneBudget; m.Wanted(); budget-- {
				if budget == 0 {
					m.Pause()
					return
				}
				v, more, err := next(&m.scope)
				if err != nil || !more {
					m.Close(err)
				} else {
					m.offer(v)
				}
			}
		}
	})
}

// offer emits v, unless the downstream cancelled while it was being made. A
// drain is no such case: it still wants what has left the outside world.
func (m *Machine[T]) offer[_ lazy](v T) {
	if m.Live() || !m.closed && m.Room() > 0 && m.scope.Draining() {
		m.Emit(v)
	} else {
		m.scope.Discard(v)
	}
}

// Produce returns the Plan of a function that pushes its elements to emit.
//
// The function runs in place. When demand runs out it is suspended, as a
// coroutine, and the next Request resumes it: it holds no slot while it waits,
// and no request can queue behind it.
func Produce[T any](name string, produce func(ctx context.Context, emit func(T) bool) error) *Plan[T] {
	return NewMachine(Stage{Name: name, Traits: Inline | Blocking}, func(m *Machine[T]) func() {
		p := &producer[T]{m: m, produce: produce}
		m.OnClose = func(error) { p.abandon() }
		return p.step
	})
}

type producer[T any] struct {
	m       *Machine[T]
	produce func(context.Context, func(T) bool) error
	resume  func() (struct{}, bool)
	stop    func()
	suspend func(struct{}) bool // nil if the function needs no coroutine
	err     error

	mu      sync.Mutex // lets the function emit from several goroutines
	budget  int
	stopped bool
}

func (p *producer[T]) step() {
	m := p.m
	if !m.Wanted() {
		return
	}
	p.budget = laneBudget
	if p.resume == nil && m.Room() == millrace.Unbounded && m.lane == nil {
		p.run(nil)
		m.Close(p.err)
		return
	}
	if p.resume == nil {
		p.resume, p.stop = iter.Pull(p.run)
	}
	if _, suspended := p.resume(); !suspended {
		m.Close(p.err)
	} else if m.Wanted() {
		m.Pause()
	}
}

func (p *producer[T]) run(suspend func(struct{}) bool) {
	p.suspend = suspend
	// Recovering here keeps the stack, which a panic loses on its way out of a coroutine.
	fault.Try(func() error { return p.produce(&p.m.scope, p.emit) }, func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped = true
		p.fail(err)
		if p.err == nil && p.m.Cancelled() {
			p.err = ErrCancelled
		}
	})
}

func (p *producer[T]) fail(err error) {
	if p.err == nil {
		p.err = err
	} else {
		p.m.scope.Report(err)
	}
}

func (p *producer[T]) emit(v T) (more bool) {
	p.mu.Lock()
	returned := false
	defer func() {
		if !returned { // a panic from below must not unwind the user's function
			p.stopped = true
			p.fail(fault.Panic(recover()))
			p.m.scope.stop(p.err)
		}
		p.mu.Unlock()
	}()
	if p.stopped {
		p.m.scope.Discard(v)
	} else {
		p.m.offer(v)
		if p.budget--; p.suspend != nil && !p.m.Cancelled() && (p.budget == 0 || !p.m.Wanted()) {
			p.stopped = !p.suspend(struct{}{})
		}
		p.stopped = p.stopped || p.m.Cancelled()
	}
	returned = true
	return !p.stopped
}

// abandon lets a suspended function return.
func (p *producer[T]) abandon() {
	if p.stop != nil && !p.stopped {
		p.stop()
		p.m.scope.Report(p.err)
	}
}
