package pool

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func callerName() string {
	if c := currentCaller(); c != nil {
		return c.name
	}
	return ""
}

func atDepth(frames int, fn func()) {
	if frames == 0 {
		fn()
		return
	}
	atDepth(frames-1, fn)
}

// runOn runs task on p, and waits for it.
func runOn(t *testing.T, p *Pool, task func()) {
	done := make(chan struct{})
	require.NoError(t, p.SubmitFunc(func() {
		defer close(done)
		task()
	}))
	<-done
}

func TestEachOfManyPoolsIsKnownToItsTasks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const pools = 300
		for round := range 2 { // the second reuses the IDs
			var started sync.WaitGroup
			started.Add(pools)
			for i := range pools {
				p := New(Config{Name: fmt.Sprint(round, "/", i), Workers: 1})
				require.NoError(t, p.SubmitFunc(func() {
					started.Done()
					started.Wait()
					assert.Equal(t, p.Name, callerName())
				}))
			}
			synctest.Wait()
		}
		callers.Lock()
		defer callers.Unlock()
		assert.Less(t, len(callers.all), 2*pools)
	})
}

func TestACallerIsFoundAtAnyDepth(t *testing.T) {
	for range 40 { // so that the ID has enough digits to straddle two reads of the stack
		defer newCallerID(new(caller)).release()
	}
	runOn(t, New(Config{Name: "io", Workers: 1}), func() {
		for frames := range 200 {
			atDepth(frames, func() { assert.Equal(t, "io", callerName(), "under %d frames", frames) })
		}
		atDepth(5000, func() { assert.Equal(t, "io", callerName()) })
	})
}

func TestTheInnermostSchedulerIsTheCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "io", Workers: 1, Queue: 9})
		outer := NewSerial("outer", &Target{Pool: p}, 9)
		inner := NewSerial("inner", TargetOf(outer), 9)
		var names []string
		note := func() { names = append(names, callerName()) }
		for _, schedule := range []func(func()) error{inner.Schedule, outer.Schedule, (&Target{Pool: p}).Schedule, Goroutines.Schedule} {
			require.NoError(t, schedule(note))
			synctest.Wait()
		}
		StandIn(&Target{Pool: p}, note)
		assert.Equal(t, []string{"inner", "outer", "io", "", "io"}, names)
	})
}

func TestOnlyATaskOfANonBlockingPoolMayNotBlock(t *testing.T) {
	runOn(t, New(Config{Name: "io", Workers: 1}), func() { assert.NoError(t, new(Caller).MayBlock("Block", true)) })
	runOn(t, New(Config{Name: "cpu", Workers: 1, NonBlocking: true}), func() {
		err := new(Caller).MayBlock("Block", true)
		assert.ErrorIs(t, err, ErrRejected)
		assert.ErrorContains(t, err, `Block was called on scheduler "cpu"`)
		var child sync.WaitGroup
		child.Go(func() {
			assert.NoError(t, new(Caller).MayBlock("Block", true), "on a goroutine that the task started", true)
		})
		child.Wait()
	})
}

func TestThePprofLabelIsBackAfterACallbackHasSetItsOwn(t *testing.T) {
	labelled := func() bool {
		var profile strings.Builder
		assert.NoError(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
		return strings.Contains(profile.String(), `"scheduler":"profiled"`)
	}
	relabel := func() {
		pprof.Do(context.Background(), pprof.Labels("user", "own"), func(context.Context) {})
		assert.False(t, labelled(), "pprof.Do leaves the labels of its context")
	}
	synctest.Test(t, func(t *testing.T) {
		p := New(Config{Name: "profiled", Workers: 1, Queue: 1})
		runOn(t, p, func() {
			relabel()
			assert.True(t, p.Continue())
			assert.True(t, labelled(), "in a task that goes on in place")
			relabel()
			assert.NoError(t, p.SubmitFunc(func() { assert.True(t, labelled(), "in the next task") }))
		})
		synctest.Wait()
	})
}

// If this fails after an upgrade of Go, see how the runtime now shows a bubble to CurrentBubble.
func TestEachBubbleHasItsOwnIdentity(t *testing.T) {
	shared := &Shared{Config: func() Config { return Config{Workers: 1} }}
	assert.Zero(t, CurrentBubble())
	pools := map[*Target]bool{shared.In(0): true}
	for range 2 {
		synctest.Test(t, func(t *testing.T) {
			bubble := CurrentBubble()
			require.NotZero(t, bubble)
			pools[shared.In(bubble)] = true
			runOn(t, New(Config{Name: "with a label", Workers: 1}), func() { assert.Equal(t, bubble, CurrentBubble()) })
		})
	}
	assert.Len(t, pools, 3)
}

func TestABubbleIsKnownHoweverFarItsClockHasRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		bubble := CurrentBubble()
		time.Sleep(100 * 365 * 24 * time.Hour)
		assert.Equal(t, bubble, CurrentBubble())
	})
}
