package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// A value names the messages that it was made of, so that the audit can follow them
// without receipts.
type value []int

// An audit keeps its own count of each message's values, from inside the callbacks.
type audit struct {
	seed              int
	handles, refuses  bool // whether there is a failure handler, and whether it fails too
	failing, panicked int  // percentages of the calls
	partitions        int

	mu        sync.Mutex
	read      int
	live      map[int]int  // values that no callback has concluded
	failed    map[int]bool // in a callback
	buried    map[int]int  // calls of the handler
	refused   map[int]bool // by the handler, or for want of one
	settled   map[int][]error
	committed int
	inCommit  bool
	faults    []string
}

func (a *audit) with(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *audit) require(ok bool, format string, args ...any) {
	if !ok {
		a.faults = append(a.faults, fmt.Sprintf(format, args...))
	}
}

// roll returns a number below n that depends only on the trial, the question and the value.
func (a *audit) roll(question string, v value, n int) int {
	h := fnv.New32a()
	fmt.Fprint(h, a.seed, question, v)
	return int(h.Sum32() >> 8 % uint32(n))
}

func (a *audit) count(v value, change int) {
	a.with(func() {
		for _, m := range v {
			a.require(len(a.settled[m]) == 0 && m >= a.committed, "a callback saw %d after it was settled", m)
			a.live[m] += change
		}
	})
}

// outcome decides what a stage's call does with v, and accounts for it.
func (a *audit) outcome(stage string, v value) error {
	switch roll := a.roll(stage+"outcome", v, 100); {
	case roll < a.panicked:
		panic(errBoom)
	case roll < a.failing:
		a.count(v, -1)
		a.with(func() {
			for _, m := range v {
				a.failed[m] = true
			}
		})
		return errBoom
	case roll >= 90:
		a.count(v, -1)
		return millrace.ErrSkip
	}
	a.count(v, 0)
	return nil
}

func (a *audit) pause(stage string, v value) time.Duration {
	return time.Duration(a.roll(stage+"pause", v, 20)) * time.Millisecond
}

func (a *audit) call(stage string) func(context.Context, value) (value, error) {
	return func(ctx context.Context, v value) (value, error) {
		select {
		case <-time.After(a.pause(stage, v)):
			return v, a.outcome(stage, v)
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// inner makes up to two values of v, after an attempt that may fail and be retried.
func (a *audit) inner(stage string) func(value) flux.Flux[value] {
	return func(v value) flux.Flux[value] {
		flaky := a.roll(stage+"flaky", v, 4) == 0
		attempt := mono.Just(v).DelayElement(a.pause(stage, v)).TryMap(func(context.Context, value) (value, error) {
			if flaky {
				flaky = false
				return nil, errBoom
			}
			return v, nil
		})
		copies := flux.From(attempt.Retry(1)).ConcatMap(func(value) flux.Flux[value] {
			return flux.FromSlice(slices.Repeat([]value{v}, a.roll(stage+"copies", v, 3)))
		})
		return copies.DoOnNext(func(v value) { a.count(v, 1) }).ConcatWith(flux.Defer(func(context.Context) flux.Flux[value] {
			if err := a.outcome(stage, v); err != nil {
				return flux.Error[value](err)
			}
			a.count(v, -1)
			return flux.Empty[value]()
		}))
	}
}

func (a *audit) onFailure(_ context.Context, m int, err error) (refusal error) {
	a.with(func() {
		a.buried[m]++
		a.require(a.failed[m] && errors.Is(err, errBoom) && a.buried[m] == 1, "%d went to the handler with %v, time %d", m, err, a.buried[m])
		if a.refuses && a.roll("refuse", value{m}, 3) == 0 {
			a.refused[m], refusal = true, errBoom
		}
	})
	return refusal
}

func (a *audit) finished(m int) bool {
	return a.live[m] == 0 && (!a.failed[m] || a.buried[m] == 1 && !a.refused[m])
}

func (a *audit) settle(m int, err error) {
	a.with(func() {
		a.settled[m] = append(a.settled[m], err)
		a.require(err != nil || a.finished(m), "%d was settled early", m)
	})
}

func (a *audit) commit(_ context.Context, last int) error {
	a.with(func() {
		a.require(!a.inCommit && last >= a.committed, "the commit of %d overlaps another, or goes back", last)
		for m := a.committed; m <= last; m++ {
			a.require(a.finished(m), "the commit of %d passes %d", last, m)
		}
		a.inCommit = true
	})
	time.Sleep(a.pause("commit", value{last}))
	a.with(func() { a.inCommit, a.committed = false, last+1 })
	return nil
}

var stageNames = []string{
	"Map", "TryMap", "Filter", "DoOnNext", "MapAsync", "MapAsyncUnordered", "MapAsyncByKey",
	"FlatMap", "FlatMapSequential", "ConcatMap", "Buffer", "BufferTimeout", "PublishOn", "Name",
}

func (a *audit) stage(t *rapid.T, label string) func(delivery.Flow[value]) delivery.Flow[value] {
	name, n := rapid.SampledFrom(stageNames).Draw(t, "stage"), rapid.IntRange(1, 6).Draw(t, "n")
	var options []flux.Option
	if rapid.IntRange(0, 4).Draw(t, "DelayErrors") == 4 {
		options = append(options, flux.DelayErrors())
	}
	concat := func(batch []value) value { return slices.Concat(batch...) }
	return func(f delivery.Flow[value]) delivery.Flow[value] {
		switch name {
		case "Map":
			return f.Map(slices.Clone[value])
		case "TryMap":
			return f.TryMap(func(_ context.Context, v value) (value, error) { return v, a.outcome(label, v) })
		case "Filter":
			return f.Filter(func(v value) bool {
				kept := a.roll(label, v, n+1) < 2
				if !kept {
					a.count(v, -1)
				}
				return kept
			})
		case "DoOnNext":
			return f.DoOnNext(func(v value) { a.count(v, 0) })
		case "MapAsync":
			return f.MapAsync(a.call(label), n, options...)
		case "MapAsyncUnordered":
			return f.MapAsyncUnordered(a.call(label), n, options...)
		case "MapAsyncByKey":
			return f.MapAsyncByKey(func(v value) int { return v[0] % 3 }, a.call(label), n, options...)
		case "FlatMap":
			return f.FlatMap(a.inner(label), n, options...)
		case "FlatMapSequential":
			return f.FlatMapSequential(a.inner(label), n, options...)
		case "ConcatMap":
			return f.ConcatMap(a.inner(label), options...)
		case "Buffer":
			return f.Buffer(n).Map(concat)
		case "BufferTimeout":
			return f.BufferTimeout(n, 15*time.Millisecond).Map(concat)
		case "PublishOn":
			return f.PublishOn(schedulers.Parallel(), flux.Prefetch(n))
		}
		return f.Name(label)
	}
}

func TestRandomFlowsSettleEachMessageOnceAndInTime(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		a := &audit{
			seed: rapid.Int().Draw(rt, "seed"), handles: rapid.Bool().Draw(rt, "handles"), refuses: rapid.Bool().Draw(rt, "refuses"),
			failing: rapid.SampledFrom([]int{0, 2, 15}).Draw(rt, "failing"), panicked: rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(rt, "panicked"),
			partitions: rapid.SampledFrom([]int{0, 0, 1, 3}).Draw(rt, "partitions"),
			live:       map[int]int{}, failed: map[int]bool{}, buried: map[int]int{}, refused: map[int]bool{}, settled: map[int][]error{},
		}
		total, window := rapid.IntRange(0, 60).Draw(rt, "messages"), rapid.SampledFrom([]int{0, 0, 0, 1, 4, 100}).Draw(rt, "window")
		ending := rapid.SampledFrom([]string{"completion", "drain", "cancel"}).Draw(rt, "ending")
		endAfter := time.Duration(rapid.IntRange(0, 200).Draw(rt, "after")) * time.Millisecond
		stages := make([]func(delivery.Flow[value]) delivery.Flow[value], rapid.IntRange(0, 6).Draw(rt, "stages"))
		for i := range stages {
			stages[i] = a.stage(rt, fmt.Sprint("stage", i))
		}

		var err error
		synctest.Test(t, func(t *testing.T) {
			// In virtual time, only a flow that hangs meets this deadline.
			ctx, cancel := context.WithTimeoutCause(t.Context(), time.Hour, errHung)
			defer cancel()
			stop, drain := context.WithCancel(context.Background())
			defer drain()
			if end := map[string]func(){"drain": drain, "cancel": cancel}[ending]; end != nil {
				defer time.AfterFunc(endAfter, end).Stop()
			}
			f := a.source(total, window).Map(func(m int) value { return value{m} })
			for _, stage := range stages {
				f = stage(f)
			}
			err = f.DrainOn(stop).ForEach(streamctx.WithDroppedErrorHook(ctx, func(context.Context, error) {}), func(v value) error {
				err := a.outcome("ForEach", v)
				if err == nil {
					a.count(v, -1)
				}
				return err
			})
		})

		assert.Empty(rt, a.faults)
		assert.NotErrorIs(rt, err, errHung)
		if err != nil {
			mayFail := a.panicked > 0 || len(a.failed) > 0 && (!a.handles || len(a.refused) > 0)
			assert.True(rt, mayFail && errors.Is(err, errBoom) || ending == "cancel" && errors.Is(err, context.Canceled), "failed with %v", err)
		} else if ending == "completion" {
			assert.Equal(rt, total, a.read)
		}
		if window > 0 {
			assert.True(rt, err != nil || a.committed == a.read, "committed %d of %d", a.committed, a.read)
			return
		}
		for m := range a.read {
			if assert.Len(rt, a.settled[m], 1, "the settlements of %d", m) && err == nil {
				assert.NoError(rt, a.settled[m][0])
			}
		}
	})
}

// source is a From if window is 0, and otherwise a Committed.
func (a *audit) source(total, window int) delivery.Flow[int] {
	messages := flux.Range(0, total).DoOnNext(func(m int) {
		a.with(func() {
			a.read, a.live[m] = m+1, 1
			a.require(window == 0 || a.read-a.committed <= window, "%d was read past the window", m)
		})
	})
	var options []delivery.Option
	if a.handles {
		options = append(options, delivery.OnFailure(a.onFailure))
	}
	if window == 0 {
		if a.partitions > 0 {
			return delivery.From(newTopic(a.partitions).source(messages), a.settle, options...)
		}
		return delivery.From(messages, a.settle, options...)
	}
	return delivery.Committed(messages, a.commit, append(options, delivery.Window(window))...)
}
