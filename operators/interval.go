package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
)

// Interval counts from 0: first after delay, then once a period. One tick waits
// for demand, and those behind it are skipped.
func Interval(delay, period time.Duration) millrace.Publisher[int64] {
	if err := fault.Check("Interval").Positive("period", period).AtLeast("delay", delay, 0).Err; err != nil {
		return Error[int64](err)
	}
	return loop.NewMachine(meta.Stage{Name: "Interval"}, func(m *loop.Machine[int64]) func() {
		timer := m.NewTimer()
		var began time.Duration
		var count int64
		m.OnStart = func() {
			began = clock.Now()
			timer.Start(delay)
		}
		return func() {
			if timer.Due() && m.Wanted() {
				timer.Start(untilNextTick(began+delay, period))
				count++
				m.Emit(count - 1)
			}
		}
	})
}

// untilNextTick keeps ticks a whole number of periods from origin, so that they do not drift.
func untilNextTick(origin, period time.Duration) time.Duration {
	return period - (clock.Now()-origin)%period
}

// Delay sends 0 once delay has passed since the subscription.
func Delay(delay time.Duration) millrace.Publisher[int64] {
	if err := fault.Check("Delay").AtLeast("delay", delay, 0).Err; err != nil {
		return Error[int64](err)
	}
	return loop.NewMachine(meta.Stage{Name: "Delay", Traits: meta.Single}, func(m *loop.Machine[int64]) func() {
		timer := m.NewTimer()
		m.OnStart = func() { timer.Start(delay) }
		return func() {
			if timer.Due() && m.Wanted() {
				m.Emit(0)
				m.Close(nil)
			}
		}
	})
}
