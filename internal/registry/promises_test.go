package registry

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
	"github.com/millrace-go/millrace/schedulers"
)

// positions is the length of a source, and so how many places a fault is tried at.
const positions = 4

var paces = []pace{inPlace, racing, timed}

var promises = []struct {
	name  string
	check func(*testing.T, row)
}{
	{"completes", checkCompletion},
	{"cancel", checkCancel},
	{"context", checkContextEnd},
	{"error", checkSourceError},
	{"faults", checkFaults},
	{"waits", checkNothingOutlives},
	{"read-ahead", checkReadAhead},
	{"place", checkPlace},
	{"races", checkRaces},
	{"short cuts", checkShortCutsAreInvisible},
	{"slow", checkSlowIsNotWrong},
	{"locked thread", checkLockedThread},
	{"tck", checkConformance},
}

func TestOperators(t *testing.T) {
	for _, r := range registry {
		if r.test != "" {
			continue
		}
		t.Run(r.names[0], func(t *testing.T) {
			for _, promise := range promises {
				t.Run(promise.name, func(t *testing.T) { promise.check(t, r) })
			}
		})
	}
}

func everywhere(check func(p pace, position int)) {
	for _, p := range paces {
		for position := range positions + 1 {
			check(p, position)
		}
	}
}

func checkCompletion(t *testing.T, r row) {
	everywhere(func(p pace, size int) {
		play(t, r, scenario{size: size, pace: p, bare: size == positions}, func(x *run) {
			x.subscribe()
			for range size % 3 {
				x.request(1)
			}
			x.request(x.plenty())
			x.expectEnd()
			x.expect(r.is(fails) || x.outcome() == nil, "the stream failed: %v", x.outcome())
			x.expect(r.is(fails) || x.dropped.Get() == nil, "the hook got: %v", x.dropped.Get())
		})
	})
}

// interruptEverywhere calls interrupt after each element, between signals and within one.
func interruptEverywhere(t *testing.T, r row, interrupt, check func(*run)) {
	everywhere(func(p pace, position int) {
		play(t, r, scenario{size: positions, pace: p, end: hanging}, func(x *run) {
			x.subscribe()
			x.request(int64(position))
			if !x.subscriber.Get().Ended() {
				go interrupt(x)
				x.settle()
				check(x)
			}
		})
		play(t, r, scenario{size: positions, pace: p}, func(x *run) {
			x.subscriber.During = func(signaltest.Kind) {
				if got := x.subscriber.Get(); !got.Ended() && got.Elements == int64(position) {
					x.subscriber.Reenter(func() { interrupt(x) })
				}
			}
			x.subscribe()
			x.request(x.plenty())
			if x.subscriber.Get().Elements >= int64(position) {
				check(x)
			}
		})
	})
}

func checkCancel(t *testing.T, r row) {
	interruptEverywhere(t, r, func(x *run) { x.subscriber.Cancel() }, func(x *run) {
		x.expect(!x.subscriber.Get().Ended(), "%v came after Cancel", x.subscriber.Get().End)
	})
}

func checkContextEnd(t *testing.T, r row) {
	interruptEverywhere(t, r, func(x *run) { x.endContext() }, func(x *run) {
		x.expect(errors.Is(x.outcome(), errContextEnded), "the context ended, and the subscriber got %v", x.subscriber.Get().Signals)
	})
}

func isPlanned(err error) bool { return errors.Is(err, errPlanned) }

func isPanic(err error) bool {
	panicked, ok := errors.AsType[*millrace.PanicError](err)
	return ok && len(panicked.Stack) > 0
}

func isRejection(err error) bool { return errors.Is(err, schedulers.ErrRejected) }

func checkSourceError(t *testing.T, r row) {
	everywhere(func(p pace, position int) {
		play(t, r, scenario{size: position, pace: p, end: failing}, func(x *run) {
			x.subscribe()
			x.request(int64(position % 2))
			x.request(x.plenty())
			x.expectEnd()
			if x.sourceFailed.Load() && !r.is(recovers) {
				x.expectReported("the source's error", isPlanned)
			}
		})
	})
}

var faults = []struct {
	site    site
	manner  manner
	matches func(error) bool
}{
	{inCallback, byError, isPlanned},
	{inCallback, byPanic, isPanic},
	{inCallback, byGoexit, isPanic},
	{inSource, byPanic, isPanic},
	{inSource, byGoexit, isPanic},
	{inConsumer, byPanic, isPanic},
	{inConsumer, byGoexit, isPanic},
	{inScheduler, byError, isRejection},
}

func checkFaults(t *testing.T, r row) {
	for _, f := range faults {
		for _, s := range []scenario{{pace: inPlace}, {pace: timed}, {pace: inPlace, bare: true}} {
			for at, struck := int64(1), true; struck && at <= positions; at++ {
				s.size, s.fault = positions-1, fault{f.site, f.manner, at}
				play(t, r, s, func(x *run) {
					x.drain()
					if struck = x.struck.Load(); struck && (!r.is(recovers) || f.site == inConsumer) {
						x.expectReported("the fault", f.matches)
					}
				})
			}
		}
	}
}

// checkNothingOutlives ends the context of a ForEach in the middle of a callback.
func checkNothingOutlives(t *testing.T, r row) {
	for position := range positions {
		play(t, r, scenario{size: positions, pace: racing, slow: true}, func(x *run) {
			time.AfterFunc(time.Duration(position)*tick+tick/2, x.endContext)
			_ = x.accounted().ForEach(x.context, func(any) error { return nil })
			x.expect(r.is(abandons) || x.running.Load() == 0, "ForEach returned while %d callbacks were running", x.running.Load())
			x.settle()
		})
	}
}

func checkReadAhead(t *testing.T, r row) {
	if r.ahead == collects {
		t.Skip("its job is to collect")
	}
	for _, p := range []pace{inPlace, racing} {
		play(t, r, scenario{size: r.ahead + 20, pace: p}, func(x *run) {
			x.innerSize = x.size
			x.subscribe()
			for _, n := range []int64{0, 1, 1, 5} {
				x.request(n)
				issued, settled := x.ledger.count()
				got := x.subscriber.Get()
				held := issued - max(settled, int(got.Elements))
				x.expect(held <= r.ahead || got.Ended(), "it holds %d elements after sending %d, and states %d", held, got.Elements, r.ahead)
			}
		})
	}
}

// race runs the calls at the same moment.
func race(calls ...func()) {
	var ready sync.WaitGroup
	ready.Add(len(calls))
	for _, call := range calls {
		go func() {
			ready.Done()
			ready.Wait()
			call()
		}()
	}
}

func checkRaces(t *testing.T, r row) {
	for round := range 12 {
		p := paces[round%2]
		play(t, r, scenario{size: 8, pace: p}, func(x *run) {
			x.subscribe()
			race(func() { x.subscriber.Request(3) }, func() { x.subscriber.Request(5) }, x.subscriber.Cancel)
			x.settle()
		})
		// The source's end meets an error from the context, or one from a bad request.
		play(t, r, scenario{size: round % 3, pace: p, end: []ending{completing, failing}[round/2%2]}, func(x *run) {
			x.subscribe()
			rival := []func(){x.endContext, func() { x.subscriber.Get().Subscription.Request(-1) }}[round/4%2]
			race(func() { x.subscriber.Request(x.plenty()) }, rival)
			x.settle()
			x.expect(x.subscriber.Get().Ended(), "the stream did not end")
		})
	}
}
