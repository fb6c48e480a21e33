package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stream"
)

// DelayElements holds each element for delay, one after another.
func DelayElements[T any](src millrace.Publisher[T], delay time.Duration) millrace.Publisher[T] {
	return delayEach("DelayElements", src, delay)
}

// DelayElement is [DelayElements] under the name that it has for a stream of one element.
func DelayElement[T any](src millrace.Publisher[T], delay time.Duration) millrace.Publisher[T] {
	return delayEach("DelayElement", src, delay)
}

func delayEach[T any](name string, src millrace.Publisher[T], delay time.Duration) millrace.Publisher[T] {
	if err := fault.Check(name).AtLeast("delay", delay, 0).Err; err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: name, Upstream: plan, Buffer: 1, Keeps: meta.Tied}, func(m *loop.Machine[T]) func() {
		in, timer := m.Open(plan, 0), m.NewTimer()
		in.DelayError = true
		return func() {
			if timer.Due() && m.Wanted() {
				timer.Stop()
				m.Emit(in.Take())
			}
			in.Follow(min(1, m.Room()))
			if in.Ready() && !timer.Running() && !timer.Due() {
				timer.Start(delay)
			}
			if in.Done() && m.Live() {
				m.Close(in.Err())
			}
		}
	})
}

// DelaySequence sends each element delay after it came. It takes [Prefetch].
func DelaySequence[T any](src millrace.Publisher[T], delay time.Duration, options ...Option) millrace.Publisher[T] {
	s, err := rule.Configure(fault.Check("DelaySequence").AtLeast("delay", delay, 0), hopPrefetch, options, "Prefetch")
	if err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "DelaySequence", Upstream: plan, Buffer: s.Prefetch, Keeps: meta.Tied}, func(m *loop.Machine[T]) func() {
		in, timer := m.Open(plan, 0), m.NewTimer()
		in.DelayError = true
		in.Request(int64(s.Prefetch))
		var arrivals queue.FIFO[time.Duration] // one for each element of in
		return func() {
			for {
				now := clock.Now()
				for arrivals.Len() < in.Len() {
					arrivals.Push(now)
				}
				if !in.Ready() || !m.Wanted() {
					break
				}
				if left := delay - (now - arrivals.At(0)); left > 0 {
					timer.Start(left)
					break
				}
				arrivals.Pop()
				m.Emit(in.Take())
				in.Request(1) // at once, since a late request would shift the element's arrival
			}
			if in.Done() && m.Live() {
				m.Close(in.Err())
			}
		}
	})
}

// DelaySubscription subscribes to src once delay has passed.
func DelaySubscription[T any](src millrace.Publisher[T], delay time.Duration) millrace.Publisher[T] {
	return forDuration("DelaySubscription", src, delay, subscribeAfter)
}

// DelaySubscriptionUntil subscribes to src when other sends an element or completes.
func DelaySubscriptionUntil[T, U any](src millrace.Publisher[T], other millrace.Publisher[U]) millrace.Publisher[T] {
	return subscribeAfter("DelaySubscriptionUntil", stream.PlanOf(src), stream.PlanOf(other))
}

func subscribeAfter[T, U any](name string, src *stream.Plan[T], other *stream.Plan[U]) millrace.Publisher[T] {
	return loop.NewMachine(triggered(name, src, other, passOnLimit), func(m *loop.Machine[T]) func() {
		start := openTrigger(&m.Loop, other)
		var in *loop.Inlet[T]
		return func() {
			if start.fire() {
				in = m.Open(src, 0)
			}
			if in != nil {
				passOnToEnd(m, in)
			}
		}
	})
}
