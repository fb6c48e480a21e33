//go:build !race

package mono_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/mono"
)

func TestRecursionAMillionDeepKeepsTheStackFlat(t *testing.T) {
	const depth = 1_000_000
	assertFlat := func(t *testing.T) {
		assert.Zero(t, runtime.Callers(100, make([]uintptr, 1)), "the stack is over 100 frames deep")
	}
	deferred := func(rest func() number) number { return mono.Defer(func(context.Context) number { return rest() }) }
	for name, recur := range map[string]func(rest func() number) number{
		"FlatMap": func(rest func() number) number { return mono.Just(0).FlatMap(func(int) number { return rest() }) },
		"Defer":   deferred,
		"OnErrorResume": func(rest func() number) number {
			return mono.Error[int](errCall).OnErrorResume(func(error) number { return rest() })
		},
		"with work left on each level": func(rest func() number) number {
			return mono.Just(0).FlatMap(func(int) number { return rest() }).Filter(func(int) bool { return true })
		},
	} {
		t.Run(name, func(t *testing.T) {
			var from func(level int) number
			from = func(level int) number {
				if level == depth {
					assertFlat(t)
					return mono.Just(level)
				}
				return recur(func() number { return from(level + 1) })
			}
			got, err := from(0).DoOnNext(func(int) { assertFlat(t) }).Block(t.Context())
			require.NoError(t, err)
			assert.Equal(t, depth, got)
		})
	}
}

func TestRecursionThroughUsingKeepsTheStackFlat(t *testing.T) {
	const depth = 100_000
	released := 0
	var from func(level int) number
	from = func(level int) number {
		if level == depth {
			assert.Zero(t, runtime.Callers(100, make([]uintptr, 1)), "the stack is over 100 frames deep")
			return mono.Just(level)
		}
		return mono.UsingWhen(mono.Just(level+1), from, func(int, error) number {
			if released++; released == depth {
				assert.Zero(t, runtime.Callers(100, make([]uintptr, 1)), "the stack is over 100 frames deep")
			}
			return mono.Empty[int]()
		})
	}
	got, err := from(0).Block(t.Context())
	require.NoError(t, err)
	assert.Equal(t, depth, got)
	assert.Equal(t, depth, released)
}
