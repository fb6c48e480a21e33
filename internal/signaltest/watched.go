package signaltest

import (
	"sync"
	"time"
)

// Watched is state that any goroutine may change and one goroutine waits on.
type Watched[S any] struct {
	mu      sync.Mutex
	state   S
	changed chan struct{} // set only while Await waits, so it belongs to the waiter's bubble
}

// Get returns a copy of the state.
func (w *Watched[S]) Get() S {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state
}

// Update changes the state and wakes Await.
func (w *Watched[S]) Update(change func(*S)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.state)
	if w.changed != nil {
		close(w.changed)
		w.changed = nil
	}
}

// Await reports whether the state became ready before the timeout.
func (w *Watched[S]) Await(timeout time.Duration, ready func(S) bool) bool {
	deadline := time.NewTimer(timeout)
	defer deadline.Stop()
	for {
		changed := w.watchUnless(ready)
		if changed == nil {
			return true
		}
		select {
		case <-changed:
		case <-deadline.C:
			w.Update(func(*S) {})
			return ready(w.Get())
		}
	}
}

func (w *Watched[S]) watchUnless(ready func(S) bool) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if ready(w.state) {
		return nil
	}
	w.changed = make(chan struct{})
	return w.changed
}
