package registry

import (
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

func drawChain(rt *rapid.T) row {
	links := slices.DeleteFunc(slices.Clone(registry), func(r row) bool { return r.chain == nil })
	var chain []row
	var names []string
	var traits []trait
	for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(links)-1), 2, 5).Draw(rt, "rows") {
		names = append(names, links[i].names[0])
		chain, traits = append(chain, links[i]), append(traits, links[i].traits)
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
