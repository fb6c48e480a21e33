//go:build !race

package flux_test

import (
	"context"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/flux"
)

// recursions each go on with rest, which they must not call before they are subscribed to.
var recursions = map[string]func(rest func() flux.Flux[int]) flux.Flux[int]{
	"FlatMap": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Just(0).FlatMap(func(int) flux.Flux[int] { return rest() }, 4)
	},
	"FlatMapSequential": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Just(0).FlatMapSequential(func(int) flux.Flux[int] { return rest() }, 4)
	},
	"ConcatMap": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Just(0).ConcatMap(func(int) flux.Flux[int] { return rest() })
	},
	"Defer": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Defer(func(context.Context) flux.Flux[int] { return rest() })
	},
	"OnErrorResume": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Error[int](errPlanted).OnErrorResume(func(error) flux.Flux[int] { return rest() })
	},
	"SwitchIfEmpty": func(rest func() flux.Flux[int]) flux.Flux[int] {
		return flux.Empty[int]().SwitchIfEmpty(flux.Defer(func(context.Context) flux.Flux[int] { return rest() }))
	},
}

const recursionDepth = 100_000

// stackIsShallow reports whether the caller has fewer frames than a recursion has levels.
func stackIsShallow() bool { return runtime.Callers(recursionDepth, make([]uintptr, 1)) == 0 }

func TestRecursionKeepsTheStackFlat(t *testing.T) {
	for name, recur := range recursions {
		t.Run(name, func(t *testing.T) {
			var flatUp, flatDown bool
			var from func(level int) flux.Flux[int]
			from = func(level int) flux.Flux[int] {
				if level == recursionDepth {
					flatUp = stackIsShallow()
					return flux.Just(level)
				}
				return recur(func() flux.Flux[int] { return from(level + 1) })
			}
			got, err := from(0).DoOnNext(func(int) { flatDown = stackIsShallow() }).ToSlice(t.Context())
			require.NoError(t, err)
			assert.Equal(t, []int{recursionDepth}, got)
			assert.True(t, flatUp, "while subscribing")
			assert.True(t, flatDown, "while sending")
		})
	}
}

func TestRecursionOverPagesDoesNotPassThroughEveryEarlierPage(t *testing.T) {
	var from func(page int) flux.Flux[int]
	from = func(page int) flux.Flux[int] {
		if page == recursionDepth {
			return flux.Empty[int]()
		}
		return flux.Concat(flux.Just(page), flux.Defer(func(context.Context) flux.Flux[int] { return from(page + 1) }))
	}
	got, err := from(0).TakeWhile(func(page int) bool { return page%1000 != 0 || stackIsShallow() }).ToSlice(t.Context())
	require.NoError(t, err)
	assert.Equal(t, firstInts(recursionDepth), got)
}
