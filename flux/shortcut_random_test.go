package flux_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/operators"
	"github.com/millrace-go/millrace/schedulers"
)

// A callStep is one stage of a Mono that may be run with no subscription.
type callStep struct {
	Operator string
	Argument string // what its callback does, or the name of its scheduler
}

func callChains(hosts ...string) *rapid.Generator[[]callStep] {
	stepOf := func(operator string, arguments ...string) *rapid.Generator[callStep] {
		return rapid.Map(rapid.SampledFrom(arguments), func(argument string) callStep { return callStep{operator, argument} })
	}
	source := rapid.OneOf(stepOf("Just", ""), stepOf("FromFunc", "return", "return", "return", "block", "fail", "skip", "panic"))
	step := rapid.OneOf(stepOf("Map", "return", "return", "return", "return", "panic"), stepOf("SubscribeOn", hosts...), stepOf("PublishOn", hosts...))
	return rapid.Custom(func(rt *rapid.T) []callStep {
		return append([]callStep{source.Draw(rt, "source")}, rapid.SliceOfN(step, 0, 3).Draw(rt, "steps")...)
	})
}

// A callTrial builds chains in one bubble, and notes all that can be seen of them.
type callTrial struct {
	subscribed bool // its chains are made of operators, which take no short cut
	hosts      map[string]schedulers.Scheduler
	pools      []*schedulers.Pool
	seen       func() string // by each callback
	start      time.Time

	mu    sync.Mutex
	notes []string
}

var trialKey = streamctx.NewKey[int]("trial")

// assertSameBothWays compares the notes of run with the short cuts and without.
func assertSameBothWays(t *testing.T, rt *rapid.T, run func(context.Context, *callTrial)) {
	var notes [2][]string
	for i := range notes {
		synctest.Test(t, func(t *testing.T) {
			cpu, io, closed := schedulers.NewParallel("cpu", 8), schedulers.NewBoundedElastic("io", 16, 1), schedulers.NewSingle("closed")
			defer cpu.Close()
			defer io.Close()
			closed.Close()
			trial := &callTrial{subscribed: i == 0, pools: []*schedulers.Pool{cpu, io}, seen: func() string { return "" }, start: time.Now()}
			trial.hosts = map[string]schedulers.Scheduler{
				"cpu": cpu, "io": io, "closed": closed, "shared": schedulers.BoundedElastic(), "immediate": schedulers.Immediate(),
				"decorated": schedulers.Decorate(io, func(task func()) func() { return task }),
			}
			run(trialKey.With(t.Context(), 1), trial)
			synctest.Wait()
			trial.note("left", trial.running())
			notes[i] = slices.Sorted(slices.Values(trial.notes))
		})
	}
	require.Equal(rt, notes[0], notes[1])
}

func (c *callTrial) note(what ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notes = append(c.notes, fmt.Sprintf("%012d %v", time.Since(c.start), what))
}

func (c *callTrial) running() (counts []int) {
	for _, pool := range c.pools {
		counts = append(counts, pool.Stats().Running)
	}
	return append(counts, schedulers.BoundedElastic().Stats().Running)
}

// chain builds the id-th Mono. Each callback takes its own power of two, so no two return together.
func (c *callTrial) chain(id int, steps []callStep) (m mono.Mono[int]) {
	var p millrace.Publisher[int]
	for i, step := range steps {
		act := func(v int) int {
			time.Sleep(time.Microsecond << (5*id + i))
			switch c.note("callback", id, i, v, c.seen()); step.Argument {
			case "panic":
				panic("planted")
			case "exit":
				runtime.Goexit()
			}
			return v + 100
		}
		load := func(ctx context.Context) (int, error) {
			v := act(id)
			_, hasValue := trialKey.From(ctx)
			switch c.note("context", id, hasValue, ctx.Err()); step.Argument {
			case "block":
				return mono.Just(v).PublishOn(c.hosts["io"]).Block(ctx)
			case "fail":
				return v, errPlanted
			case "skip":
				return v, millrace.ErrSkip
			}
			return v, nil
		}
		switch host := c.hosts[step.Argument]; step.Operator {
		case "Just":
			m, p = mono.Just(id), operators.Just(id)
		case "FromFunc":
			m, p = mono.FromFunc(load), mono.FromFunc(load)
		case "Map":
			m, p = m.Map(act), operators.Map(p, act)
		case "SubscribeOn":
			m, p = m.SubscribeOn(host), operators.SubscribeOn(p, host)
		case "PublishOn":
			m, p = m.PublishOn(host), operators.PublishOn(p, host)
		}
	}
	if c.subscribed {
		return mono.From(p)
	}
	return m
}

func TestRandomCallsBlockAsSubscriptionsDo(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		steps := callChains("cpu", "io", "shared", "immediate", "decorated", "closed").Draw(rt, "chain")
		if rapid.IntRange(0, 4).Draw(rt, "exits") == 4 {
			steps = append(steps, callStep{"Map", "exit"})
		}
		assertSameBothWays(t, rt, func(ctx context.Context, trial *callTrial) {
			m := trial.chain(0, steps)
			for line := range strings.Lines(fmt.Sprint(m.Explain())) {
				trial.note(strings.Fields(line)[:2]) // the stage, and where it runs
			}
			var caller sync.WaitGroup // for a Goexit in place takes it along
			caller.Go(func() {
				id := goroutineID()
				trial.seen = func() string { return fmt.Sprint(id == goroutineID(), trial.running()) }
				trial.note(m.Block(ctx))
			})
			caller.Wait()
		})
	})
}

// flattenEach flattens the inners of 0 to n-1.
func flattenEach(n int, inner func(id int) mono.Mono[int], concurrency int, ordered, delays bool) flux.Flux[int] {
	apart := func(id int) mono.Mono[int] {
		time.Sleep(time.Nanosecond) // so that the last inner's start races with nothing
		return inner(id)
	}
	var options []flux.Option
	if delays {
		options = append(options, flux.DelayErrors())
	}
	if ordered {
		return flux.Range(0, n).FlatMapSequential(apart, concurrency, options...)
	}
	return flux.Range(0, n).FlatMap(apart, concurrency, options...)
}

// consume notes the elements of f, its dropped errors and its end.
func (c *callTrial) consume(ctx context.Context, f flux.Flux[int]) {
	ctx = streamctx.WithDroppedErrorHook(ctx, func(_ context.Context, err error) { c.note("dropped", err) })
	c.note(f.ForEach(ctx, func(v int) error { c.note("element", v); return nil }))
}

// An error that is made in place and then crosses a hop would race with the next inner.
func publishesAtMostItsSource(steps []callStep) bool {
	return !slices.ContainsFunc(steps[min(2, len(steps)):], func(s callStep) bool { return s.Operator == "PublishOn" })
}

func TestRandomCallsFlattenAsSubscriptionsDo(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		chains := rapid.SliceOfN(callChains("cpu", "io", "shared", "decorated").Filter(publishesAtMostItsSource), 1, 5).Draw(rt, "chains")
		for i, steps := range chains {
			bareCall := len(steps) == 2 && steps[0].Operator == "FromFunc"
			if strings.HasSuffix(steps[len(steps)-1].Operator, "On") && !bareCall { // a last hop would race with the next inner
				chains[i] = append(steps, callStep{"Map", "return"})
			}
		}
		concurrency, take := rapid.IntRange(1, 4).Draw(rt, "concurrency"), rapid.IntRange(1, 6).Draw(rt, "take")
		ordered, delays, discards := rapid.Bool().Draw(rt, "ordered"), rapid.Bool().Draw(rt, "delays"), rapid.Bool().Draw(rt, "discards")
		if ordered { // results that have waited leave together, so a Take would race the call that the first makes room for
			take = len(chains)
		}
		assertSameBothWays(t, rt, func(ctx context.Context, trial *callTrial) {
			inner := func(id int) mono.Mono[int] { return trial.chain(id, chains[id]) }
			f := flattenEach(len(chains), inner, concurrency, ordered, delays)
			if f = f.Take(take); discards {
				f = f.DoOnDiscard(func(v int) { trial.note("discarded", v) })
			}
			trial.consume(ctx, f)
		})
	})
}
