package schedulers_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestAnExecutorsRefusalOrPanicIsARejection(t *testing.T) {
	cause := errors.New("pool overload")
	for _, submit := range []func(func()) error{
		func(func()) error { return cause },
		func(func()) error { panic(cause) },
	} {
		executor := schedulers.FromExecutor("theirs", submit)
		_, err := sleeper(0).SubscribeOn(executor).Block(t.Context())
		assert.ErrorIs(t, err, schedulers.ErrRejected)
		assert.ErrorIs(t, err, cause)
		assert.ErrorContains(t, err, `"theirs"`)
		assert.Equal(t, schedulers.Stats{Name: "theirs", Rejected: 1}, executor.Stats())
	}
}

func TestAnExecutorsTasksAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		executor := schedulers.FromExecutor("theirs", elastic(t, "inner", 1, 5).Schedule)
		release := occupy(t, executor, 3)
		assert.Equal(t, schedulers.Stats{Name: "theirs", Workers: 1, Running: 1, Queued: 2}, executor.Stats())
		release()
		assert.Equal(t, schedulers.Stats{Name: "theirs", Completed: 3}, executor.Stats())
	})
}

func TestDecorateWrapsEachTask(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var events []string
		note := func(name string) func(func()) func() {
			return func(task func()) func() {
				return func() {
					events = append(events, name)
					task()
				}
			}
		}
		s := schedulers.Decorate(schedulers.Decorate(schedulers.BoundedElastic(), note("first")), note("second"))
		_, err := mono.FromFunc(func(context.Context) (int, error) {
			events = append(events, "task")
			return 0, nil
		}).SubscribeOn(s).Block(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []string{"first", "second", "task"}, events)
		synctest.Wait()
		assert.EqualValues(t, 1, s.Stats().Completed)
	})
}

func TestAFaultyDecoratorRejectsTheTask(t *testing.T) {
	for want, hook := range map[string]func(func()) func(){
		"did not run": func(func()) func() { return func() {} },
		"early":       func(func()) func() { panic("early") },
		"late":        func(func()) func() { return func() { panic("late") } },
	} {
		_, err := sleeper(0).SubscribeOn(schedulers.Decorate(schedulers.Parallel(), hook)).Block(t.Context())
		assert.ErrorIs(t, err, schedulers.ErrRejected)
		assert.ErrorContains(t, err, want)
	}
}
