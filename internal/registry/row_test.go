package registry

import (
	"strings"
	"time"
	"unicode"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

// An item is an element with a number of its own. Numbers rise from 1.
type item int64

type (
	F = flux.Flux[item]
	M = mono.Mono[item]
)

const (
	collects = -1 // the read-ahead of an operator that may hold everything

	long = 2000 * time.Hour // never comes
)

// tick is the unit of the rows' durations. Benchmarks, whose clock is real, make it long.
var tick = time.Microsecond

// A trait is a way in which a row departs from the plain case.
type trait uint

const (
	consumes   trait = 1 << iota // an item may be neither delivered nor discarded: Count
	repeats                      // an item may come out more than once: CombineLatest
	recovers                     // an error need not reach the subscriber: Retry
	fails                        // it may fail by itself: Single, OnBackpressureError
	lossy                        // how much it sends depends on demand or timing: Sample
	endless                      // it does not end when its source does: Interval
	silent                       // it sends nothing at all: Never
	abandons                     // it does not wait for the callbacks above it: Timeout
	homeless                     // some elements owe nothing to its source, nor to its scheduler: MergeWith, Or
	detached                     // its source runs apart from the subscriber's context
	waits                        // it cannot end before a tick has passed, so it has no benchmark: DelayElements
	cutsByTime                   // the clock decides how it groups its items: BufferWeighted
	unordered                    // goroutines decide the order of its elements: MapAsyncUnordered

	hot = detached | abandons | consumes | repeats // Share, Cache, sinks
)

type row struct {
	names  []string
	test   string // set if the row only points to a test
	ahead  int
	traits trait

	build func(*env) flux.Flux[any]
	drain func(e *env, batch int64) drain
	chain func(*env, F) F // nil unless it makes an F of an F
}

func (r row) is(t trait) bool { return r.traits&t != 0 }

var registry []row

func rows(more ...row) struct{} {
	registry = append(registry, more...)
	return struct{}{}
}

// op is the row of an operator on a Flux.
func op[R any, P millrace.Publisher[R]](names string, ahead int, apply func(*env, F) P, traits ...trait) row {
	r := newRow(names, ahead, traits, func(e *env) P { return apply(e, e.main()) })
	r.chain, _ = any(apply).(func(*env, F) F)
	return r
}

// monoOp is the row of an operator on a Mono.
func monoOp[R any, P millrace.Publisher[R]](names string, ahead int, apply func(*env, M) P, traits ...trait) row {
	return newRow(names, ahead, traits, func(e *env) P { return apply(e, e.mainMono()) })
}

// source is the row of a stream that sends n elements, or as near to n as it can.
// One that makes its elements on demand takes them from e.next.
func source[R any, P millrace.Publisher[R]](names string, create func(e *env, n int) P, traits ...trait) row {
	return newRow(names, 0, traits, func(e *env) P { return create(e, e.size) })
}

// testedBy is the row of names that are no streams. The test may be in any package.
func testedBy(names, test string) row { return row{names: strings.Fields(names), test: test} }

func newRow[R any, P millrace.Publisher[R]](names string, ahead int, traits []trait, create func(*env) P) row {
	r := row{names: strings.Fields(names), ahead: ahead}
	if unicode.IsLower(rune(names[0])) {
		r.traits = homeless // a function, unlike a method, has no main source
	}
	for _, t := range traits {
		r.traits |= t
	}
	r.build = func(e *env) flux.Flux[any] { return flux.From(create(e)).Map(func(v R) any { return v }) }
	r.drain = func(e *env, batch int64) drain {
		return drainOf(func() millrace.Publisher[R] { return create(e) }, batch)
	}
	return r
}
