package engine

import "sync"

// farewells are the calls to make when a subscription's consumer gets its end.
type farewells struct {
	mu    sync.Mutex
	calls map[*func(error)]struct{}
}

// AtEnd calls fn with the outcome when the whole subscription ends, which may be
// long after the stage has. Block waits for fn. If the subscription has ended
// already, fn is never called, and s is interrupted.
func (s *Scope) AtEnd(fn func(outcome error)) (forget func()) {
	slot := &s.segment.run.farewells
	if slot.Load() == nil {
		slot.CompareAndSwap(nil, &farewells{calls: map[*func(error)]struct{}{}})
	}
	f := slot.Load()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.calls != nil {
		f.calls[&fn] = struct{}{}
	}
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.calls, &fn)
	}
}

// sayFarewell makes the calls of AtEnd. A Goexit may pass through it.
func (r *root) sayFarewell(outcome error) {
	f := r.run.farewells.Load()
	if f == nil {
		return
	}
	f.mu.Lock()
	calls := f.calls
	f.calls = nil
	f.mu.Unlock()
	for fn := range calls {
		defer (*fn)(outcome)
	}
}
