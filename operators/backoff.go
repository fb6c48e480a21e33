package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/resilience"
)

// RetryBackoff subscribes to src again when it fails, if and when policy says.
func RetryBackoff[T any](src millrace.Publisher[T], policy resilience.Backoff) millrace.Publisher[T] {
	fresh, err := policy.Start()
	if err != nil {
		return Error[T](err)
	}
	plan := engine.PlanOf(src)
	return engine.StatefulRecovery("RetryBackoff", plan, func() engine.Chooser[T] {
		attempts := *fresh // when they began matters only once there has been a retry
		return func(turn engine.Turn) (*engine.Plan[T], error) {
			switch paused := turn.Index%2 == 0; {
			case paused && turn.Err == nil:
				return plan, nil
			case paused || turn.Err == nil:
				return nil, turn.Err
			}
			delay, err := attempts.Next(turn.Err)
			if err != nil {
				return nil, err
			}
			return backoffPause[T](delay), nil
		}
	})
}

// backoffPause completes after delay.
func backoffPause[T any](delay time.Duration) *engine.Plan[T] {
	return engine.NewMachine(engine.Stage{Name: "Backoff"}, func(m *engine.Machine[T]) func() {
		timer := m.NewTimer()
		m.OnStart = func() { timer.Start(delay) }
		return func() {
			if timer.Due() {
				m.Close(nil)
			}
		}
	})
}
