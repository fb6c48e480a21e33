package sinks

import (
	"fmt"

	"github.com/millrace-go/millrace"
)

// A Policy says what happens when a subscriber is slower than the producers.
type Policy struct {
	name     string
	limit    int
	overflow func(dropped int64) error // nil for Wait
}

// Wait loses nothing: once the subscriber is a full buffer behind, the producers
// wait. Its callbacks run on the goroutine that brought the element or the demand,
// one subscriber after another, so give one that blocks a PublishOn.
func Wait() Policy { return Policy{} }

// Drop holds up nobody. The subscriber runs on a goroutine of its own, behind a
// queue of limit elements plus the history or backlog that it starts with, and
// misses those that find the queue full. Each is discarded, and onDrop, unless it
// is nil, gets the count so far on the producer's goroutine.
func Drop(limit int, onDrop func(dropped int64)) Policy {
	return Policy{"sinks.Drop", limit, func(dropped int64) error {
		if onDrop != nil {
			onDrop(dropped)
		}
		return nil
	}}
}

// Disconnect is [Drop] with no gaps: at the first element that finds its queue full,
// the subscriber is cut off. It gets what is queued, and then millrace.ErrOverflow.
func Disconnect(limit int) Policy {
	return Policy{"sinks.Disconnect", limit, func(int64) error {
		return fmt.Errorf("%w: sinks.Disconnect: the subscriber fell more than %d elements behind", millrace.ErrOverflow, limit)
	}}
}
