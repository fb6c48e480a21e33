package stages

import (
	"time"

	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// Resume returns the Plan that goes on, when src fails, with the stream that fallback makes.
// If that is nil, it ends with the outcome that fallback returns.
func Resume[T any](name string, src *stream.Plan[T], fallback func(error) (*stream.Plan[T], error)) *stream.Plan[T] {
	return recovery(name, src, chooserSource[T]{choose: func(progress Progress) (*stream.Plan[T], error) {
		switch {
		case progress.Index == 0:
			return src, nil
		case progress.Index > 1 || progress.Err == nil:
			return nil, progress.Err
		}
		next, outcome := fallback(progress.Err)
		if outcome == nil {
			outcome = rule.Recover(progress.Scope, name, progress.Losses, progress.Err)
		}
		if outcome != nil || next == nil {
			return nil, outcome
		}
		return next, nil
	}})
}

// Retry returns the Plan that subscribes to src again when it fails, if and when policy says.
func Retry[A, T, P any, PA rule.Attempts[A, P]](name string, src *stream.Plan[T], policy P) *stream.Plan[T] {
	return recovery(name, src, chooserSource[T]{setup: func() Chooser[T] {
		attempts, due := PA(new(A)), true
		return func(progress Progress) (*stream.Plan[T], error) {
			if progress.Index == 0 {
				if invalid := attempts.Reset(policy); invalid != nil {
					return nil, invalid
				}
			}
			if failed := progress.Err != nil; due == failed { // the pause has failed, or the attempt has not
				return nil, progress.Err
			}
			if due {
				due = false
				return src, nil
			}
			if progress.Emitted > 0 || progress.Dropped {
				attempts.Delivered()
			}
			delay, err := rule.Retry(progress.Scope, name, progress.Losses, attempts, progress.Err)
			switch {
			case err != nil:
				return nil, err
			case delay == 0:
				return src, nil
			}
			due = true
			return pause[T](delay), progress.Err
		}
	}})
}

func recovery[T any](name string, src *stream.Plan[T], source chooserSource[T]) *stream.Plan[T] {
	return newSequence(&sequencePlan[T]{stage: meta.Stage{Name: name, Upstream: src}, chooserSource: source, recovers: true})
}

// pause completes after delay.
func pause[T any](delay time.Duration) *stream.Plan[T] {
	return loop.NewMachine(meta.Stage{Name: "Backoff"}, func(m *loop.Machine[T]) func() {
		timer := m.NewTimer()
		m.OnStart = func() { timer.Start(delay) }
		return func() {
			if timer.Due() {
				m.Close(nil)
			}
		}
	})
}
