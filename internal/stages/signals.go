package stages

import "sync/atomic"

// signals lets one goroutine at a time own a stage that needs no Loop. Any other only
// leaves word that something has changed.
type signals struct{ count atomic.Int32 }

// raise reports whether the caller has become the owner.
func (s *signals) raise() (owner bool) { return s.count.Load() < 2 && s.count.Add(1) == 1 }

// leave gives the stage up, unless it was raised meanwhile. The owner must then look again.
func (s *signals) leave() bool {
	if s.count.CompareAndSwap(1, 0) {
		return true
	}
	s.count.Store(1)
	return false
}
