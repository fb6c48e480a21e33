package registry

import (
	"context"
	"math"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// What rows pass to their operators.

// hit marks a callback. It panics, or exits, when the scenario says so.
func (e *env) hit() {
	if !e.benchmark {
		_ = e.visit(inCallback, false)
	}
}

// try is hit for a callback that takes a context and can fail.
func (e *env) try(ctx context.Context) error {
	if e.benchmark {
		return nil
	}
	_ = ctx.Done() // as every driver does, which links the scopes
	if ctx.Value(envKey{}) == nil {
		e.strayContext.Store(true)
	}
	return e.visit(inCallback, true)
}

// use is hit for a callback that uses v up, so that it is owed to nobody.
func (e *env) use(v item) {
	if !e.benchmark {
		e.hit()
		e.ledger.note(v, used)
	}
}

// next returns a new item.
func (e *env) next() item { return e.ledger.issue() }

func (e *env) see(item)         { e.hit() }
func (e *env) same(v item) item { e.hit(); return v }
func (e *env) yes(item) bool    { e.hit(); return true }
func (e *env) no(item) bool     { e.hit(); return false }
func (e *env) odd(v item) bool  { e.hit(); return v%2 == 1 }
func (e *env) key(v item) int   { e.hit(); return int(v % 2) }

func (e *env) call(ctx context.Context, v item) (item, error) { return v, e.try(ctx) }

// pair combines two items and keeps both in sight.
func (e *env) pair(a, b item) [2]item { e.hit(); return [2]item{a, b} }

// inner uses v up, and returns a stream of new items: two, or many when
// read-ahead is measured.
func (e *env) inner(v item) F {
	e.use(v)
	return e.stream(e.innerSize, nil)
}

// innerMono uses v up, and returns a new item.
func (e *env) innerMono(v item) M {
	e.use(v)
	return e.otherMono()
}

// innerCall uses v up, and returns a call on the scheduler.
func (e *env) innerCall(v item) M {
	e.use(v)
	return mono.FromFunc(e.load).SubscribeOn(e.scheduler())
}

// other is a further source, as long as the main one. It always completes.
func (e *env) other() F { return e.stream(e.size, nil) }

// otherMono is a further source of one item.
func (e *env) otherMono() M {
	if e.benchmark {
		return mono.Just(e.list(1)[0])
	}
	return asMono(e.stream(1, nil))
}

// ticks is a trigger that fires n ticks after each request, for ever.
func (e *env) ticks(n int) flux.Flux[int] {
	return flux.Range(0, math.MaxInt).MapAsync(func(ctx context.Context, i int) (int, error) {
		select {
		case <-time.After(time.Duration(n) * tick):
			return i, nil
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}, 1)
}

// after is a trigger that fires once.
func (e *env) after(n int) mono.Mono[int] {
	if e.benchmark {
		return mono.Delay(time.Duration(n) * tick).Map(func(int64) int { return 0 })
	}
	return mono.From(e.ticks(n))
}

// scheduler returns one that rejects when the scenario says so.
func (e *env) scheduler() schedulers.Scheduler {
	if e.place != "" {
		return marked
	}
	if e.fault.site != inScheduler {
		return e.pool
	}
	return schedulers.FromExecutor("faulty", func(task func()) error {
		if err := e.visit(inScheduler, true); err != nil {
			return err
		}
		go task()
		return nil
	})
}

// items returns n items that are not followed, for a source that is given its
// elements in advance.
func items(n int) []item {
	if n <= len(zeros) {
		return zeros[:n:n]
	}
	return make([]item, n)
}

// zeros spares benchmarks the making of lists.
var zeros [million]item

// foreignOf hides a stream from the engine, which then treats it as another library's.
type foreignOf[T any] struct{ millrace.Publisher[T] }

type foreign = foreignOf[item]
