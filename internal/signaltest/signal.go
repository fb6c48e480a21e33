// Package signaltest holds the two ends of a stream that tck and streamtest
// share: a subscriber that records and judges signals, and a subscription that
// sends them. It uses none of the engine, which it is there to test.
package signaltest

import (
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// Kind names a method of a subscriber.
type Kind string

// The kinds of signal.
const (
	Subscribe Kind = "OnSubscribe"
	Next      Kind = "OnNext"
	Error     Kind = "OnError"
	Complete  Kind = "OnComplete"
)

// Terminal reports whether a signal of this kind ends a stream.
func (k Kind) Terminal() bool { return k == Error || k == Complete }

// A Signal is one call on a subscriber.
type Signal[T any] struct {
	Kind    Kind
	Element T
	Err     error
	At      time.Time
}

func (s Signal[T]) String() string {
	switch s.Kind {
	case Next:
		return "OnNext(" + Show(s.Element) + ")"
	case Error:
		return fmt.Sprintf("OnError(%v)", s.Err)
	default:
		return string(s.Kind)
	}
}

// AddDemand adds a request to demand, saturating at millrace.Unbounded. An
// invalid request adds nothing.
func AddDemand(demand, n int64) int64 {
	return demand + min(max(n, 0), millrace.Unbounded-demand)
}
