package operators

import (
	"errors"
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// TakeUntilOther sends the elements of src until other sends one or completes.
func TakeUntilOther[T, U any](src millrace.Publisher[T], other millrace.Publisher[U]) millrace.Publisher[T] {
	return takeUntilOther("TakeUntilOther", stream.PlanOf(src), stream.PlanOf(other), false)
}

// TakeFor sends the elements that come within d of the subscription.
func TakeFor[T any](src millrace.Publisher[T], d time.Duration) millrace.Publisher[T] {
	return takeFor("TakeFor", src, d, false)
}

// TakeOneFor is [TakeFor] for a stream of one element. It is a timeout that completes, so it waits for no release.
func TakeOneFor[T any](src millrace.Publisher[T], d time.Duration) millrace.Publisher[T] {
	return takeFor("Take", src, d, true)
}

func takeFor[T any](name string, src millrace.Publisher[T], d time.Duration, onTime bool) millrace.Publisher[T] {
	if d == 0 {
		return Empty[T]() // a timer would lose the race against a source that is ready at once
	}
	return forDuration(name, src, d, func(name string, src *stream.Plan[T], delay *stream.Plan[int64]) millrace.Publisher[T] {
		return takeUntilOther(name, src, delay, onTime)
	})
}

func takeUntilOther[T, U any](name string, src *stream.Plan[T], other *stream.Plan[U], onTime bool) millrace.Publisher[T] {
	return loop.NewMachine(triggered(name, src, other, passOnLimit), func(m *loop.Machine[T]) func() {
		m.EndsOnTime = onTime
		stop := openTrigger(&m.Loop, other)
		in := m.Open(src, 0)
		return func() {
			if stop.fire() {
				m.Close(nil)
			} else {
				passOnToEnd(m, in)
			}
		}
	})
}

// SkipUntilOther discards the elements of src until other sends one or completes.
func SkipUntilOther[T, U any](src millrace.Publisher[T], other millrace.Publisher[U]) millrace.Publisher[T] {
	return skipUntilOther("SkipUntilOther", stream.PlanOf(src), stream.PlanOf(other))
}

// SkipFor discards the elements that come within d of the subscription.
func SkipFor[T any](src millrace.Publisher[T], d time.Duration) millrace.Publisher[T] {
	if d == 0 {
		return src // a timer would lose the race against a source that is ready at once
	}
	return forDuration("SkipFor", src, d, skipUntilOther)
}

func skipUntilOther[T, U any](name string, src *stream.Plan[T], other *stream.Plan[U]) millrace.Publisher[T] {
	return loop.NewMachine(triggered(name, src, other, passOnLimit), func(m *loop.Machine[T]) func() {
		start := openTrigger(&m.Loop, other)
		in := m.Open(src, 0)
		return func() {
			if start.fire() || !start.isSet() {
				passOnToEnd(m, in)
				return
			}
			for in.Follow(m.Room()); in.Ready(); in.Follow(m.Room()) {
				m.Scope().Drop(in.Take())
			}
			if in.Done() && m.Live() {
				m.Close(nil)
			}
		}
	})
}

// forDuration applies an operator that takes a trigger, with a timer as that trigger.
func forDuration[T any](name string, src millrace.Publisher[T], d time.Duration,
	operator func(string, *stream.Plan[T], *stream.Plan[int64]) millrace.Publisher[T],
) millrace.Publisher[T] {
	if err := fault.Check(name).AtLeast("duration", d, 0).Err; err != nil {
		return Error[T](err)
	}
	return operator(name, stream.PlanOf(src), stream.PlanOf(Delay(d)))
}

// TimeoutWhen fails with ErrTimeout when a deadline signals before the next
// element: first for the first, and then the stream that next makes of each.
func TimeoutWhen[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], first millrace.Publisher[U], next func(T) P) millrace.Publisher[T] {
	if next == nil {
		return missing[T]("TimeoutWhen", "next")
	}
	plan, firstPlan := stream.PlanOf(src), stream.PlanOf(first)
	timed := loop.NewMachine(triggered("TimeoutWhen", plan, firstPlan, passOnLimit), func(m *loop.Machine[T]) func() {
		in, upcoming := m.Open(plan, 0), firstPlan
		var deadline trigger[U]
		return func() {
			for in.Follow(m.Room()); in.Ready() && m.Wanted(); in.Follow(m.Room()) {
				deadline.unset()
				upcoming = stream.PlanOf(next(in.Peek()))
				m.Emit(in.Take())
			}
			if in.Done() && m.Live() {
				m.Close(nil)
			}
			if !deadline.isSet() && m.Wanted() {
				deadline = openTrigger(&m.Loop, upcoming)
			}
			if deadline.fire() {
				m.Close(fmt.Errorf("%w: TimeoutWhen: the deadline signalled before the source", millrace.ErrTimeout))
			}
		}
	})
	return stages.NotingCommits(timed, func(err error) bool { return errors.Is(err, millrace.ErrTimeout) })
}
