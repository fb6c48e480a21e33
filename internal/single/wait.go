package single

import (
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/scope"
)

// A wait is a step that holds no goroutine until it is woken, or its Scope ends.
// Whoever removes the listener first goes on with the run.
type wait struct {
	sc   *scope.Scope
	on   *pool.Target // where it goes on, or nil
	next Step
	// arm has wake called once, on any goroutine. Disarm may be called more than once.
	arm func(wake func()) (disarm func())

	listener scope.Listener
	disarm   atomic.Pointer[func()]
}

func (w *wait) Run(Worker) Step {
	w.listener.Owner = w
	if !w.sc.Listen(&w.listener) {
		return &failing{w.next, w.sc.Interruption()}
	}
	disarm := w.arm(w.wake)
	w.disarm.Store(&disarm)
	if w.sc.Ended() {
		disarm()
	}
	return nil
}

// Fail is reached when a Goexit passes through a wake that arm made in place.
func (*wait) Fail(error) Step { return nil }

func (w *wait) wake() {
	if w.listener.Remove() {
		Drive(onScheduler(w.on, w.sc, w.next), Worker{})
	}
}

func (w *wait) Interrupt() {
	if disarm := w.disarm.Load(); disarm != nil {
		(*disarm)()
	}
	Drive(&failing{w.next, w.sc.Interruption()}, Worker{})
}

// sleep returns next after a delay.
func sleep(sc *scope.Scope, delay time.Duration, next Step) Step {
	return &wait{sc: sc, on: sc.Scheduler(), next: next, arm: func(wake func()) func() {
		timer := time.AfterFunc(delay, wake)
		return func() { timer.Stop() }
	}}
}

// awaitDemand calls start once the value is wanted, or with a Scope that has ended.
func awaitDemand(sc *scope.Scope, start func(*scope.Scope) Step) Step {
	return &wait{sc: sc, on: sc.DemandScheduler(), next: &starter{sc, start}, arm: func(wake func()) func() { return sc.OnDemand(wake) }}
}

type starter struct {
	sc    *scope.Scope
	start func(*scope.Scope) Step
}

func (s *starter) Run(Worker) Step     { return s.start(s.sc) }
func (s *starter) Fail(err error) Step { return s.start(failed(s.sc, err)) }
