package registry

import (
	"context"
	"math"
	"sort"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/tck"
)

const (
	shortStream  = 20  // the kit's longest stream but one
	longestInput = 128 // enough for a row that makes one element of six
)

// A gauge finds out which input makes a row send a given number of elements.
type gauge struct {
	t     *testing.T
	row   row
	known map[int]yield
}

type yield struct {
	elements int64 // counted up to one more than shortStream
	failed   bool
}

// quiet has no use for errors that come late, which the kit brings about.
func quiet(ctx context.Context) context.Context {
	return streamctx.WithDroppedErrorHook(ctx, func(context.Context, error) {})
}

type hushed struct{ stream flux.Flux[any] }

func (h hushed) Subscribe(ctx context.Context, s millrace.Subscriber[any]) {
	h.stream.Subscribe(quiet(ctx), s)
}

func (g gauge) stream(s scenario) flux.Flux[any] {
	return g.row.build(newEnv(quiet(context.Background()), s))
}

func (g gauge) measure(input int) yield {
	y, ok := g.known[input]
	if !ok {
		synctest.Test(g.t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(quiet(t.Context()), 1000*tick)
			defer cancel()
			got, err := g.stream(scenario{size: input}).Take(shortStream + 1).ToSlice(ctx)
			y = yield{int64(len(got)), err != nil && ctx.Err() == nil}
			time.Sleep(1000 * tick)
		})
		g.known[input] = y
	}
	return y
}

// inputs returns, for each length from 0 on, the shortest input that gives at least that.
func (g gauge) inputs() (inputs []int) {
	for n, input := int64(0), 0; n <= shortStream; n++ {
		enough := func(input int) bool { y := g.measure(input); return y.elements >= n && !y.failed }
		for tried := 0; !enough(input); tried++ {
			if input++; tried == 6 {
				input += sort.Search(longestInput-input, func(i int) bool { return enough(input + i) })
				if !enough(input) {
					return inputs
				}
			}
		}
		inputs = append(inputs, input)
	}
	return inputs
}

func checkConformance(t *testing.T, r row) {
	g := gauge{t, r, map[int]yield{}}
	options := []tck.Option{tck.Unordered(), tck.ConcurrentCalls(), tck.Timeout(5000 * tick), tck.Quiet(30 * tick)}
	inputs := g.inputs()
	if r.is(lossy) || len(inputs) == 0 {
		tck.VerifyPublisher(t, g.padded, options...)
		return
	}
	if len(inputs) <= shortStream {
		options = append(options, tck.MaxElements(int64(len(inputs)-1)))
	}
	if !r.is(recovers | endless) {
		if failure := (scenario{end: failing}); g.failsIn(failure) {
			options = append(options, tck.Failing(func() hushed { return hushed{g.stream(failure)} }))
		}
	}
	tck.VerifyPublisher(t, func(n int64) millrace.Publisher[any] {
		if n > shortStream {
			return g.stream(scenario{size: int(n) * (inputs[shortStream]/shortStream + 1)}).Take(int(n))
		}
		f := g.stream(scenario{size: inputs[n]})
		if r.is(endless) || g.known[inputs[n]].elements > n {
			return f.Take(int(n))
		}
		return f
	}, options...)
}

func (g gauge) failsIn(s scenario) (failed bool) {
	play(g.t, g.row, s, func(x *run) {
		x.drain()
		failed = x.outcome() != nil
	})
	return failed
}

// padded makes up for what a row leaves out, because the kit needs exact lengths.
func (g gauge) padded(n int64) millrace.Publisher[any] {
	padding := flux.Range(0, math.MaxInt).Map(func(i int) any { return i })
	f := g.stream(scenario{size: int(min(n, shortStream))})
	if g.row.is(fails) {
		f = f.OnErrorResume(func(error) flux.Flux[any] { return padding })
	}
	return flux.Concat(f, padding).Take(int(n))
}
