package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/clock"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// Sample sends, once a period, the latest element that has not been sent.
func Sample[T any](src millrace.Publisher[T], period time.Duration) millrace.Publisher[T] {
	if err := fault.Check("Sample").Positive("period", period).Err; err != nil {
		return Error[T](err)
	}
	return thin(meta.Stage{Name: "Sample", Keeps: meta.Tied}, src, func(t *thinner[T]) func() {
		timer := t.m.NewTimer()
		var began time.Duration
		t.m.OnStart = func() { began = clock.Now() }
		return func() {
			if timer.Due() {
				timer.Stop()
				t.choose()
			}
			if t.in.Ready() && !timer.Running() { // so a silent source costs no wake-ups
				timer.Start(untilNextTick(began, period))
			}
		}
	})
}

// SampleBy is [Sample] at each element of ticks. It completes when either stream does.
func SampleBy[T, U any](src millrace.Publisher[T], ticks millrace.Publisher[U]) millrace.Publisher[T] {
	plan := stream.PlanOf(ticks)
	return thin(meta.Stage{Name: "SampleBy", Others: []meta.Node{plan}}, src, func(t *thinner[T]) func() {
		in := t.m.Open(plan, 1)
		return func() {
			for in.Ready() {
				in.Skip()
				t.choose()
			}
			t.stopping = in.Done()
		}
	})
}

// Debounce sends an element once quiet has passed without another.
func Debounce[T any](src millrace.Publisher[T], quiet time.Duration) millrace.Publisher[T] {
	if err := fault.Check("Debounce").Positive("quiet", quiet).Err; err != nil {
		return Error[T](err)
	}
	return thin(meta.Stage{Name: "Debounce", Keeps: meta.Tied}, src, func(t *thinner[T]) func() {
		timer := t.m.NewTimer()
		return func() {
			if timer.Due() {
				timer.Stop()
				t.promote()
			}
			if t.refresh() {
				timer.Start(quiet)
			}
		}
	})
}

// SampleTimeout is [Debounce] that waits for the first signal of the stream that
// quiet makes of each element.
func SampleTimeout[T, U any, P millrace.Publisher[U]](src millrace.Publisher[T], quiet func(T) P) millrace.Publisher[T] {
	if quiet == nil {
		return missing[T]("SampleTimeout", "quiet")
	}
	return thin(meta.Stage{Name: "SampleTimeout", Concurrency: 1}, src, func(t *thinner[T]) func() {
		var settled trigger[U]
		return func() {
			if settled.fire() {
				t.promote()
			}
			if t.refresh() {
				settled.unset()
				settled = openTrigger(&t.m.Loop, quiet(t.candidate.value))
				t.m.Again() // it may have fired already
			}
		}
	})
}

// Throttle sends an element at once, and then the latest at most once a period.
func Throttle[T any](src millrace.Publisher[T], period time.Duration) millrace.Publisher[T] {
	if err := fault.Check("Throttle").Positive("period", period).Err; err != nil {
		return Error[T](err)
	}
	return thin(meta.Stage{Name: "Throttle", Keeps: meta.Tied}, src, func(t *thinner[T]) func() {
		timer := t.m.NewTimer()
		return func() {
			if t.in.Ready() && !timer.Running() && t.m.Wanted() {
				timer.Start(period)
				t.choose()
			}
		}
	})
}

// SampleFirst sends an element, and discards those that come within period of it.
func SampleFirst[T any](src millrace.Publisher[T], period time.Duration) millrace.Publisher[T] {
	if err := fault.Check("SampleFirst").AtLeast("period", period, 0).Err; err != nil {
		return Error[T](err)
	}
	return stream.NewRelay(meta.Stage{Name: "SampleFirst"}, stream.PlanOf(src), func(r *stream.Relay[T]) func(T) bool {
		var sentAt time.Duration
		sent := false
		return func(v T) bool {
			now := clock.Now()
			if sent && now-sentAt < period {
				return r.Drop(v)
			}
			sent, sentAt = true, now
			return r.Emit(v)
		}
	})
}

// A thinner reads its upstream at full speed, and sends only the elements that
// its operator picks, and the last. An element moves from in to candidate to
// chosen, and at each place a newer one replaces it.
type thinner[T any] struct {
	m         *loop.Machine[T]
	in        *loop.Mailbox[T]
	candidate holder[T]
	chosen    holder[T] // waits for demand
	stopping  bool      // complete although the upstream has not
}

func thin[T any](stage meta.Stage, src millrace.Publisher[T], setup func(*thinner[T]) (pick func())) millrace.Publisher[T] {
	plan := stream.PlanOf(src)
	stage.Upstream, stage.Buffer = plan, 3
	return loop.NewMachine(stage, func(m *loop.Machine[T]) func() {
		t := &thinner[T]{m: m, in: openLatest(&m.Loop, plan)}
		m.OnClose = func(error) {
			t.chosen.discard(m.Scope())
			t.candidate.discard(m.Scope())
		}
		pick, ending := setup(t), false
		return func() {
			if !ending {
				pick()
			}
			if !ending && (t.in.Ended() || t.stopping) {
				ending = true
				t.refresh()
				t.in.Cancel()
			}
			if t.chosen.full && m.Wanted() {
				m.Emit(t.chosen.take())
			}
			if ending {
				t.finish()
			}
		}
	})
}

// openLatest opens a Mailbox that keeps only the newest element.
func openLatest[T any](lp *loop.Loop, src *stream.Plan[T]) *loop.Mailbox[T] {
	return lp.OpenMailbox(src, loop.MailboxLimits[T]{Size: 1, DropOldest: true})
}

// refresh makes the latest element the candidate, and reports whether it is new.
func (t *thinner[T]) refresh() bool {
	v, ok := t.in.Poll()
	if ok {
		t.candidate.put(t.m.Scope(), v)
	}
	return ok
}

func (t *thinner[T]) promote() {
	if t.candidate.full {
		t.chosen.put(t.m.Scope(), t.candidate.take())
	}
}

// choose picks the latest element.
func (t *thinner[T]) choose() {
	t.refresh()
	t.promote()
}

func (t *thinner[T]) finish() {
	if t.chosen.full {
		return
	}
	if t.candidate.full && t.m.Wanted() {
		t.m.Emit(t.candidate.take())
	}
	if !t.candidate.full && t.m.Live() {
		t.m.Close(nil)
	}
}
