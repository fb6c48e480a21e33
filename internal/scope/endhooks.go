package scope

import "sync"

// EndHooks are the calls to make when a subscription ends, or a part of one that is
// then waited for. They are for stages that may outlive their own stream.
type EndHooks struct {
	mu    sync.Mutex
	calls map[*func(error)]struct{}
	below *EndHooks
}

// Enclose returns the Scope for the part of the subscription that h is for.
func (h *EndHooks) Enclose(s *Scope) *Scope {
	h.below = s.Note[EndHooks]()
	return s.WithNote(Plain, h)
}

// AtEnd calls fn with the outcome when the subscription or an enclosing part of it ends,
// which may be long after the stage has. A blocking call waits for fn. An end that has
// passed is not reported.
func (s *Scope) AtEnd(fn func(outcome error)) (forget func()) {
	all := []*EndHooks{&s.waits.run.extras().endHooks}
	for h := s.Note[EndHooks](); h != nil; h = h.below {
		all = append(all, h)
	}
	for _, h := range all {
		h.mu.Lock()
		if h.calls == nil {
			h.calls = map[*func(error)]struct{}{}
		}
		h.calls[&fn] = struct{}{}
		h.mu.Unlock()
	}
	return func() {
		for _, h := range all {
			h.mu.Lock()
			delete(h.calls, &fn)
			h.mu.Unlock()
		}
	}
}

// Run makes the calls. A Goexit may pass through it.
func (h *EndHooks) Run(outcome error) {
	h.mu.Lock()
	calls := h.calls
	h.calls = nil
	h.mu.Unlock()
	for fn := range calls {
		defer (*fn)(outcome)
	}
}
