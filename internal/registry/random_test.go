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
	links := slices.DeleteFunc(slices.Clone(registry), func(r row) bool { return r.chain == nil })
	rapid.Check(t, func(rt *rapid.T) {
		var chain []row
		var names []string
		var traits []trait
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(links)-1), 2, 5).Draw(rt, "rows") {
			names = append(names, links[i].names[0])
			chain, traits = append(chain, links[i]), append(traits, links[i].traits)
		}
		r := op(strings.Join(names, " "), collects, func(e *env, f F) F {
			for _, link := range chain {
				f = link.chain(e, f)
			}
			return f
		}, traits...)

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
		c := consumers(never, byCancel, byContextEnd, byClosing).Draw(rt, "consumer")

		err := attempt(t, r, s, func(x *run) {
			c.consume(x)
			got := x.subscriber.Get().End
			troubled := x.struck.Load() || s.end == failing
			planned := troubled && (isPlanned(got.Err) || isPanic(got.Err))
			x.expect(planned || c.explains(got.Err) || r.is(fails), "the stream failed: %v", got.Err)
		})
		if err != nil {
			rt.Fatalf("%v: %v\nin the scenario %+v", names, err, s)
		}
	})
}
