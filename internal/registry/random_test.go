package registry

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestRandomChains strings together any rows that make a Flux of a Flux, and
// lets anything go wrong. The stream must end, keep the rules, account for every
// item, and fail for no reason but the one that was planned.
func TestRandomChains(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r, s := drawChain(rt), drawScenario(rt)
		c := consumers(never, byCancel, byContextEnd, byClosing).Draw(rt, "consumer")

		err := attempt(t, r, s, func(x *run) {
			c.consume(x)
			got := x.subscriber.Get().End
			x.expect(x.planned(got.Err) || c.explains(got.Err), "the stream failed: %v", got.Err)
		})
		if err != nil {
			rt.Fatalf("%v: %v\nin the scenario %+v", r.names, err, s)
		}
	})
}

// planned reports whether the scenario, or the row, may have brought err about.
func (x *run) planned(err error) bool {
	troubled := x.struck.Load() || x.end == failing
	return troubled && (isPlanned(err) || isPanic(err)) || x.row.is(fails)
}

var (
	lifecycle = regexp.MustCompile(`Using|Guard|DoOnCancel|DoOnRequest|DoFinally`)
	// A new attempt may join a shared stream before the last has left, so that both get an item.
	rejoins = regexp.MustCompile(`(Share|RefCount|Replay).*(Retry|Repeat|Hedge)`)
)

func drawChain(rt *rapid.T) row {
	links := slices.DeleteFunc(slices.Clone(registry), func(r row) bool { return r.chain == nil })
	var chain []row
	var names []string
	var traits []trait
	// These run callbacks within Request, Cancel and End, where a fault does most harm.
	hooks := slices.DeleteFunc(slices.Clone(links), func(r row) bool { return !lifecycle.MatchString(r.names[0]) })
	for _, seed := range rapid.SliceOfN(rapid.Uint64(), 2, 6).Draw(rt, "rows") {
		random, from := rand.New(rand.NewPCG(seed, uint64(len(chain)))), links // rapid itself favours the first rows
		if random.IntN(4) == 0 {
			from = hooks
		}
		link := from[random.IntN(len(from))]
		names, chain, traits = append(names, link.names[0]), append(chain, link), append(traits, link.traits)
	}
	if rejoins.MatchString(strings.Join(names, " ")) {
		traits = append(traits, repeats)
	}
	return op(strings.Join(names, " "), collects, func(e *env, f F) F {
		for _, link := range chain {
			if link.is(detached) {
				f = f.DrainOn(e.ctx) // nothing else would stop the rows above it
			}
			f = link.chain(e, f)
		}
		return f
	}, traits...)
}

func drawScenario(rt *rapid.T) scenario {
	s := scenario{
		size: rapid.IntRange(0, 12).Draw(rt, "size"),
		pace: rapid.SampledFrom(paces).Draw(rt, "pace"),
		bare: rapid.Bool().Draw(rt, "bare"),
		end:  rapid.SampledFrom([]ending{completing, completing, failing}).Draw(rt, "end"),
	}
	if rapid.Bool().Draw(rt, "faulty") {
		f := faults[rapid.IntRange(0, len(faults)-1).Draw(rt, "fault")]
		s.fault = fault{f.site, f.manner, rapid.Int64Range(1, 20).Draw(rt, "at")}
	}
	return s
}
