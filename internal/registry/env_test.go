package registry

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

var errPlanned = errors.New("planned failure")

// A scenario is what the surroundings of an operator do in one run.
type scenario struct {
	size  int
	pace  pace
	end   ending
	fault fault
	slow  bool // callbacks take a tick
	bare  bool // nobody listens to discards, and sources are plain lists
	place site // what must run on the marked scheduler
}

type (
	pace   string
	ending string
	site   string
	manner string
)

const (
	inPlace pace = "in place"
	racing  pace = "from another goroutine"
	timed   pace = "one a tick"

	completing ending = "completing"
	failing    ending = "failing"
	hanging    ending = "hanging"

	inSource    site = "source"
	inCallback  site = "callback"
	inScheduler site = "scheduler"
	inConsumer  site = "consumer"

	byError  manner = "error"
	byPanic  manner = "panic"
	byGoexit manner = "Goexit"
)

// A fault strikes at one visit to a site, counted from 1.
type fault struct {
	site   site
	manner manner
	at     int64
}

// An env plays a scenario, and watches what the operator does to it.
type env struct {
	scenario
	ctx         context.Context // ends after the run; for a row that connects something
	innerSize   int
	benchmark   bool          // callbacks keep no accounts, and Monos are the plainest there are
	onMain      func(item)    // if set, it sees what the main source sends
	callTime    time.Duration // of a slow callback
	hidden      int           // see variant
	numberApart bool          // the items of a source depend only on how many sources came before it
	sources     atomic.Int64

	ledger    *ledger
	pool      *schedulers.Pool
	producers *schedulers.Pool

	visits       atomic.Int64
	running      atomic.Int64 // slow callbacks
	open         atomic.Int64 // subscriptions to its sources
	struck       atomic.Bool
	sourceFailed atomic.Bool
	strayContext atomic.Bool
	misplaced    atomic.Pointer[[]byte] // the stack
}

type envKey struct{}

// newEnv returns an env that lasts as long as ctx, and keeps no accounts.
func newEnv(ctx context.Context, s scenario) *env {
	return &env{
		scenario:  s,
		ctx:       context.WithValue(ctx, envKey{}, true),
		innerSize: 2,
		callTime:  tick,
		pool:      schedulers.NewBoundedElastic("pool", 4, 1000, schedulers.IdleTTL(0)),
		producers: schedulers.NewPerTask("producers", 1000, 1000),
	}
}

func (e *env) visit(s site, canFail bool) error {
	if s == e.place && !isOnMarked() {
		e.misplaced.Store(new(debug.Stack()))
	}
	if e.slow && s != inScheduler {
		e.running.Add(1)
		time.Sleep(e.callTime)
		e.running.Add(-1)
	}
	if s != e.fault.site || e.fault.manner == byError && !canFail || e.visits.Add(1) != e.fault.at {
		return nil
	}
	e.struck.Store(true)
	switch e.fault.manner {
	case byPanic:
		panic(errPlanned)
	case byGoexit:
		runtime.Goexit()
	}
	return errPlanned
}

func (e *env) main() F {
	if e.onMain != nil {
		return e.mainOf(e.size).DoOnNext(e.onMain)
	}
	return e.mainOf(e.size)
}

func (e *env) mainMono() M {
	if e.end == failing || e.end == hanging {
		return asMono(e.mainOf(0))
	}
	if e.benchmark {
		return e.otherMono()
	}
	return asMono(e.mainOf(min(e.size, 1)))
}

func asMono(f F) M { return mono.From(stream.MarkSingle(stream.PlanOf(f))) }

func (e *env) mainOf(n int) F {
	switch e.end {
	case failing:
		return e.stream(n, new(flux.Error[int](errPlanned)))
	case hanging:
		return e.stream(n, new(flux.Never[int]()))
	}
	return e.stream(n, nil)
}

// stream returns n items, and then ends as tail does.
func (e *env) stream(n int, tail *flux.Flux[int]) F {
	if e.numberApart {
		return e.plainList(n, tail)
	}
	if e.bare && tail == nil && e.pace != timed && e.pace != racing {
		return flux.FromSlice(e.list(n))
	}
	f := flux.Range(1, n)
	if tail != nil {
		f = flux.Concat(f, *tail)
	}
	if e.pace == timed {
		f = f.DoOnNext(func(int) { time.Sleep(tick) })
	}
	if e.pace == timed || e.pace == racing {
		f = f.SubscribeOn(e.producers)
	}
	if e.place == inConsumer {
		return e.watched(f).PublishOn(marked)
	}
	return e.watched(f)
}

func (e *env) plainList(n int, tail *flux.Flux[int]) F {
	source := int(e.sources.Add(1))
	first := (source - 1) * 1000 % million
	f := flux.Just(numbered[first : first+n]...)
	if tail != nil {
		f = f.ConcatWith(tail.Map(func(int) item { return 0 }))
	}
	if e.hidden == everySource || e.hidden == source {
		return f.Hide()
	}
	return f
}

// list is for a source that is given its elements in advance.
func (e *env) list(n int) []item {
	if e.ledger == nil {
		return numbered[len(numbered)-n:]
	}
	list := make([]item, n)
	for i := range list {
		list[i] = e.next()
	}
	return list
}

// numbered spares benchmarks the making of lists. They stay clear of the first
// items, which some rows stop at or expand.
var numbered = func() []item {
	list := make([]item, million+1000)
	for i := range list {
		list[i] = item(i + 1)
	}
	return list
}()

// watched issues an item for each element of f, and notes how f ends.
func (e *env) watched(f flux.Flux[int]) F {
	return flux.From(stream.NewRelay(meta.Stage{Name: "source"}, stream.PlanOf(f), func(r *stream.Relay[item]) func(int) bool {
		e.open.Add(1)
		r.Transparent = true
		r.OnEnd = func(outcome error) error {
			if errors.Is(outcome, errPlanned) {
				e.sourceFailed.Store(true)
			}
			e.open.Add(-1)
			return outcome
		}
		return func(int) bool {
			_ = e.visit(inSource, false)
			return r.Emit(e.next())
		}
	}))
}
