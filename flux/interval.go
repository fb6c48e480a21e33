package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// Interval counts from 0, once a period, starting one period after the
// subscription. As with [time.Ticker], a slow consumer is no error: one tick waits
// for demand, and those behind it are skipped. The count has no gaps.
//
//	ticks    --x--x--x--x--x
//	demand   1---------2----
//	result   --0-------12---
//
// Ticks come from the timer's goroutine, and no goroutine waits between them.
func Interval(period time.Duration) Flux[int64] { return From(operators.Interval(period, period)) }

// IntervalAfter is [Interval] with its first tick after delay, which may be 0.
func IntervalAfter(delay, period time.Duration) Flux[int64] {
	return From(operators.Interval(delay, period))
}
