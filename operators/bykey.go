package operators

import (
	"context"
	"math"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/queue"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stream"
)

// MapAsyncByKey is [MapAsyncUnordered] that runs the elements of one key one after
// another, in order. It takes [Prefetch] and [DelayErrors].
func MapAsyncByKey[T any, K comparable, R any](src millrace.Publisher[T], key func(T) K, fn func(context.Context, T) (R, error), concurrency int, options ...Option) millrace.Publisher[R] {
	args := fault.Check("MapAsyncByKey").Given("key", key != nil).Given("fn", fn != nil).AtLeast("concurrency", concurrency, 1)
	s, err := rule.Configure(args, hopPrefetch, options, "Prefetch", "DelayErrors")
	if err != nil {
		return Error[R](err)
	}
	plan, bound := stream.PlanOf(src), min(stream.Plus(int64(concurrency), int64(s.Prefetch)), math.MaxInt)
	stage := meta.Stage{Name: "MapAsyncByKey", Upstream: plan, Concurrency: concurrency, Buffer: int(bound), Keeps: meta.Tied}
	return loop.NewMachine(stage, func(m *loop.Machine[R]) func() {
		d := &keyDispatcher[T, K, R]{
			m: m, in: m.Open(plan, 0), key: key, fn: callsOf(m.Scope(), fn), concurrency: concurrency,
			behind: map[K]*queue.FIFO[T]{},
		}
		d.in.DelayError, m.OnClose = s.DelayErrors, d.abandon
		d.in.Request(bound)
		return d.step
	})
}

// A keyDispatcher gives each key one turn at a time. The turn lasts until the
// result has been sent on, and a key with no element in flight is forgotten.
type keyDispatcher[T any, K comparable, R any] struct {
	m           *loop.Machine[R]
	in          *loop.Inlet[T]
	key         func(T) K
	fn          func(context.Context, T) (R, error)
	concurrency int

	turns    queue.FIFO[keyTurn[T, K]] // wait only for a free call
	behind   map[K]*queue.FIFO[T]      // for each key that has a turn, its later elements or nil
	active   int
	answered queue.FIFO[*keyCall[T, K, R]]
	idle     []*keyCall[T, K, R]
	errs     delayedErrors
}

type keyTurn[T any, K comparable] struct {
	key     K
	element T
}

type keyCall[T any, K comparable, R any] struct {
	loop.Call[R]
	caller single.Caller[T, R]
	key    K
}

func (d *keyDispatcher[T, K, R]) step() {
	for busy := true; busy && d.m.Live(); {
		switch {
		case d.active < d.concurrency && d.turns.Len() > 0:
			d.start(d.turns.Pop())
		case d.answered.Len() > 0 && d.m.Wanted():
			d.m.FlushRequests()
			call := d.answered.Pop()
			d.m.Emit(call.Take())
			d.finish(call)
		case d.in.Ready():
			d.admit()
		default:
			busy = false
		}
	}
	if d.active == 0 && d.in.Done() && d.m.Live() {
		d.m.Close(d.errs.take(d.in.Err()))
	}
}

func (d *keyDispatcher[T, K, R]) admit() {
	key := d.key(d.in.Peek())
	later, busy := d.behind[key]
	if !busy {
		if isFindable(key) {
			d.behind[key] = nil
		}
		d.turns.Push(keyTurn[T, K]{key, d.in.Take()})
		return
	}
	if later == nil {
		later = new(queue.FIFO[T])
		d.behind[key] = later
	}
	later.Push(d.in.Take())
}

// isFindable is false for a key with a NaN in it, which a map would keep for ever.
func isFindable[K comparable](key K) bool {
	same := key
	return key == same
}

func (d *keyDispatcher[T, K, R]) start(turn keyTurn[T, K]) {
	var call *keyCall[T, K, R]
	if last := len(d.idle) - 1; last >= 0 {
		call, d.idle = d.idle[last], d.idle[:last]
	} else {
		call = d.newCall()
	}
	d.active++
	call.key = turn.key
	call.Run(call.caller.Start(d.m.Scope(), d.fn, turn.element, &call.Call))
}

func (d *keyDispatcher[T, K, R]) newCall() *keyCall[T, K, R] {
	call := new(keyCall[T, K, R])
	call.Attach(&d.m.Loop)
	call.DelayError = d.in.DelayError
	call.OnSignal = func() {
		if call.Ready() {
			d.answered.Push(call)
			return
		}
		d.errs.add(call.Err())
		d.finish(call)
	}
	return call
}

// finish passes the turn to the key's next element, behind the keys that wait already.
func (d *keyDispatcher[T, K, R]) finish(call *keyCall[T, K, R]) {
	if later := d.behind[call.key]; later != nil && later.Len() > 0 {
		d.turns.Push(keyTurn[T, K]{call.key, later.Pop()})
	} else {
		delete(d.behind, call.key)
	}
	d.active--
	d.idle = append(d.idle, call)
	d.in.Request(1)
}

func (d *keyDispatcher[T, K, R]) abandon(error) {
	sc := d.m.Scope()
	for d.turns.Len() > 0 {
		sc.Discard(d.turns.Pop().element)
	}
	for _, later := range d.behind {
		for later != nil && later.Len() > 0 {
			sc.Discard(later.Pop())
		}
	}
	d.errs.report(sc)
}
