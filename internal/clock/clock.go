// Package clock reads monotonic time in one word and half the cost of time.Now.
package clock

import "time"

var origin = time.Now()

// Now returns the time since an arbitrary origin. Only differences mean anything.
func Now() time.Duration { return time.Since(origin) }

// At returns the reading of the clock at t.
func At(t time.Time) time.Duration { return t.Sub(origin) }
