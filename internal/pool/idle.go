package pool

import "github.com/millrace-go/millrace/internal/clock"

// An idleWorker is a goroutine's place in its pool's idle stack. It is under Pool.mu.
type idleWorker struct {
	pool       *Pool
	wake       chan struct{} // a value makes it the spinning worker; closing dismisses it
	expiry     clock.Alarm   // set while it is in the stack
	prev, next *idleWorker
}

func (p *Pool) newIdleWorker() *idleWorker { return &idleWorker{pool: p, wake: make(chan struct{}, 1)} }

// rest waits in the idle stack, and reports whether it was called to spin.
func (w *idleWorker) rest() (called bool) {
	p := w.pool
	if w.next = p.idle; w.next != nil {
		w.next.prev = w
	}
	p.idle = w
	p.resting++
	if p.IdleTTL > 0 {
		w.expiry.Set(p.IdleTTL, func() func() { return w.expire })
	}
	p.mu.Unlock()
	_, called = <-w.wake
	p.mu.Lock()
	return called
}

func (w *idleWorker) expire() {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	if w.expiry.Rang() {
		w.dismiss()
	}
}

func (w *idleWorker) call() {
	w.unlink()
	w.wake <- struct{}{}
}

func (w *idleWorker) dismiss() {
	w.unlink()
	close(w.wake)
}

func (w *idleWorker) unlink() {
	if w.prev == nil {
		w.pool.idle = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	}
	w.prev, w.next = nil, nil
	w.pool.resting--
	w.expiry.Unset()
}

// DismissSpare lets the idle goroutines go, and keeps no spare ones from now on.
func (p *Pool) DismissSpare() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.Spare = 0
	p.stop(open)
}
