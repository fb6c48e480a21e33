package pool

import "sync"

// Shared is a process-wide scheduler. A goroutine must never run a task from
// another bubble, so each bubble gets a pool of its own.
type Shared struct {
	Config func() Config
	once   sync.Once
	real   *Target

	mu      sync.Mutex
	bubbles map[Bubble]*Target
}

// In returns the pool that serves bubble.
func (s *Shared) In(bubble Bubble) *Target {
	s.once.Do(func() { s.real, s.bubbles = poolTarget(s.Config()), map[Bubble]*Target{} })
	if bubble == 0 {
		return s.real
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bubbles[bubble] == nil {
		s.bubbles[bubble] = poolTarget(s.real.Pool.Config)
	}
	return s.bubbles[bubble]
}

func poolTarget(config Config) *Target {
	return &Target{Name: config.Name, Pool: New(config)}
}
