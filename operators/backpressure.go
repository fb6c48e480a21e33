package operators

import (
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// An Overflow says what a full [OnBackpressureBuffer] does with one more element.
type Overflow int

// The policies. What is dropped is discarded.
const (
	OverflowError      Overflow = iota // fail with ErrOverflow
	OverflowDropNewest                 // drop the element that arrives
	OverflowDropOldest                 // drop the element that has waited longest
)

// LimitRate keeps at most n elements of src requested, whatever the demand.
func LimitRate[T any](src millrace.Publisher[T], n int) millrace.Publisher[T] {
	if err := fault.Check("LimitRate").AtLeast("n", n, 1).Err; err != nil {
		return Error[T](err)
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "LimitRate", Upstream: plan, Buffer: n, Keeps: meta.Tied}, func(m *loop.Machine[T]) func() {
		in := m.Open(plan, n)
		in.DelayError = true
		return func() {
			if in.Forward(&m.Outlet); in.Done() && m.Live() {
				m.Close(in.Err())
			}
		}
	})
}

// OnBackpressureBuffer requests everything, and queues up to size elements beyond the demand.
func OnBackpressureBuffer[T any](src millrace.Publisher[T], size int, policy Overflow) millrace.Publisher[T] {
	known := policy >= OverflowError && policy <= OverflowDropOldest
	if err := fault.Check("OnBackpressureBuffer").AtLeast("size", size, 1).That(known, "policy", policy, "an Overflow constant").Err; err != nil {
		return Error[T](err)
	}
	limits := loop.MailboxLimits[T]{Size: size, DropOldest: policy == OverflowDropOldest}
	if policy == OverflowError {
		limits.Overflow = func() error {
			return fmt.Errorf("%w: OnBackpressureBuffer: more than %d elements wait for the consumer", millrace.ErrOverflow, size)
		}
	}
	return absorb("OnBackpressureBuffer", src, limits)
}

// OnBackpressureLatest requests everything, and keeps the latest element that finds no demand.
func OnBackpressureLatest[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return absorb("OnBackpressureLatest", src, loop.MailboxLimits[T]{Size: 1, DropOldest: true})
}

func absorb[T any](name string, src millrace.Publisher[T], limits loop.MailboxLimits[T]) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: name, Upstream: plan, Buffer: limits.Size, Traits: meta.Unpaced, Keeps: meta.Tied}, func(m *loop.Machine[T]) func() {
		limits := limits
		limits.Credit = &m.Outlet
		m.Scope().Raise(scope.Unpaced)
		in := m.OpenMailbox(plan, limits)
		in.DelayError = true
		return func() {
			for m.Wanted() {
				v, ok := in.Poll()
				if !ok {
					break
				}
				if m.Emit(v); m.Interrupted() {
					return // an overflow must not wait behind the queue
				}
			}
			if in.Done() && m.Live() {
				m.Close(in.Err())
			}
		}
	})
}

// OnBackpressureDrop requests everything, and discards the elements that find no demand.
func OnBackpressureDrop[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return unbuffered("OnBackpressureDrop", src, nil)
}

// OnBackpressureError requests everything, and fails with ErrOverflow when an element finds no demand.
func OnBackpressureError[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return unbuffered("OnBackpressureError", src, errNoDemand)
}

var errNoDemand = fmt.Errorf("%w: OnBackpressureError: an element came that the consumer had not requested", millrace.ErrOverflow)

func unbuffered[T any](name string, src millrace.Publisher[T], overflow error) millrace.Publisher[T] {
	return stream.NewRelay(meta.Stage{Name: name, Traits: meta.Unpaced}, stream.PlanOf(src), func(r *stream.Relay[T]) func(T) bool {
		r.Scope().Raise(scope.Unpaced)
		r.OnRequest = func(_, _ int64) int64 { return millrace.Unbounded }
		return func(v T) bool {
			if r.HasDemand() {
				return r.Emit(v)
			}
			if overflow != nil {
				r.Stop(overflow)
			}
			return r.Drop(v)
		}
	})
}
