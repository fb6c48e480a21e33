package pool

import "github.com/millrace-go/millrace/internal/clock"

// An idler is a goroutine's place in its pool's idle stack. It is under Pool.mu.
type idler struct {
	pool       *Pool
	wake       chan struct{} // a value makes it the scout; closing dismisses it
	expiry     clock.Alarm   // set while it is in the stack
	prev, next *idler
}

func (p *Pool) newIdler() *idler { return &idler{pool: p, wake: make(chan struct{}, 1)} }

// rest waits in the idle stack, and reports whether it was called to scout.
func (w *idler) rest() (called bool) {
	p := w.pool
	if w.next = p.idle; w.next != nil {
		w.next.prev = w
	}
	p.idle = w
	w.expiry.Set(p.IdleTTL, func() func() { return w.expire })
	p.mu.Unlock()
	_, called = <-w.wake
	p.mu.Lock()
	return called
}

func (w *idler) expire() {
	w.pool.mu.Lock()
	defer w.pool.mu.Unlock()
	if w.expiry.Rang() {
		w.dismiss()
	}
}

func (w *idler) call() {
	w.unlink()
	w.wake <- struct{}{}
}

func (w *idler) dismiss() {
	w.unlink()
	close(w.wake)
}

func (w *idler) unlink() {
	if w.prev == nil {
		w.pool.idle = w.next
	} else {
		w.prev.next = w.next
	}
	if w.next != nil {
		w.next.prev = w.prev
	}
	w.prev, w.next = nil, nil
	w.expiry.Unset()
}
