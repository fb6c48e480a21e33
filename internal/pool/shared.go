package pool

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
	"time"
)

// A Bubble identifies a testing/synctest bubble. Zero is the real world.
type Bubble uint32

// CurrentBubble returns the bubble of the calling goroutine.
//
// Only a bubble's clock lacks a monotonic reading, so outside tests this costs
// one look at the clock. The runtime names the bubble nowhere but in the first
// line of a stack trace.
func CurrentBubble() Bubble {
	if now := time.Now(); now != now.Round(0) { // not Equal, which ignores the very difference sought
		return 0
	}
	header := make([]byte, 160)
	header = header[:runtime.Stack(header, false)]
	_, rest, _ := bytes.Cut(header, []byte("synctest bubble "))
	digits, _, _ := bytes.Cut(rest, []byte("]"))
	id, _ := strconv.ParseUint(string(digits), 10, 32)
	return Bubble(id)
}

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
