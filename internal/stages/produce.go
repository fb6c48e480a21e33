package stages

import (
	"context"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// Produce returns the Plan of a function that pushes its elements to emit.
//
// If the demand may run out, the function runs as a coroutine. So it holds no slot while
// it is suspended, and no request can queue behind it.
func Produce[T any](name string, produce func(ctx context.Context, emit func(T) bool) error) *stream.Plan[T] {
	return loop.NewMachine(meta.Stage{Name: name, Traits: meta.Inline | meta.Blocking}, func(m *loop.Machine[T]) func() {
		p := &producer[T]{m: m, produce: produce}
		m.OnClose = func(error) { p.abandon() }
		return p.step
	})
}

type producer[T any] struct {
	m       *loop.Machine[T]
	produce func(context.Context, func(T) bool) error
	err     error
	co      coroutine // not started if the function runs in place

	mu      sync.Mutex // lets the function emit from several goroutines
	budget  int
	stopped bool
}

func (p *producer[T]) step() {
	m := p.m
	if !m.Wanted() {
		return
	}
	p.budget = loop.Budget
	suspended := false
	switch {
	case p.co.started():
		suspended = p.co.resume()
	case m.Room() == millrace.Unbounded && m.Scheduler() == nil:
		p.run()
	default:
		suspended = p.co.start(m.Scheduler(), p.run)
	}
	if !suspended {
		m.Close(p.err)
	} else if m.Wanted() {
		m.Pause()
	}
}

func (p *producer[T]) run() {
	p.m.Scope().MayWait()
	fault.Try(func() error { return p.produce(p.m.Scope(), p.emit) }, func(err error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopped = true
		p.fail(err)
		if p.err == nil && p.m.Cancelled() {
			p.err = scope.ErrCancelled
		}
	})
}

func (p *producer[T]) fail(err error) {
	if p.err == nil {
		p.err = err
	} else {
		p.m.Scope().Report(err)
	}
}

func (p *producer[T]) emit(v T) (more bool) {
	m := p.m
	p.mu.Lock()
	returned := false
	defer func() {
		defer p.mu.Unlock()
		if !returned { // a panic from below must not unwind the user's function
			p.stopped = true
			p.fail(fault.Panic(recover()))
			m.Scope().Stop(p.err)
		}
	}()
	if p.stopped {
		m.Scope().Discard(v)
	} else {
		offer(m, v)
		p.budget--
		if p.co.started() && !m.Cancelled() && (p.budget == 0 || !m.Wanted()) {
			p.stopped = !p.co.suspend()
		}
		p.stopped = p.stopped || m.Cancelled()
	}
	returned = true
	return !p.stopped
}

// abandon lets a suspended function return.
func (p *producer[T]) abandon() {
	if p.co.stop() {
		p.m.Scope().Report(p.err)
	}
}
