package suites

import (
	"slices"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

// Connectors measures package connect beside the loops that it replaces. All
// data is in memory, so that the cost of I/O hides none of the difference.
func Connectors() []measure.Case { return numbered(slices.Concat(readers(), writers(), formats())...) }

// reading compares a source of n elements, each of which it maps to 1, with a loop that counts them.
func reading(title string, source func(n int) flux.Flux[int], loop func(n int) (int, error)) measure.Case {
	into := func(consume consumer) func(int) (int, error) {
		return func(n int) (int, error) { return consume(source(n)) }
	}
	c := besideLoop(title, into(work.Sum), loop)
	c.Contenders = append(c.Contenders,
		measure.Variant("cancellable context", counting(into(forEachCancellable))),
		measure.Variant("Request(1)", counting(into(requesting(1)))))
	return c
}

// besideLoop compares two ways of handling n elements, which return how many they saw.
func besideLoop(title string, connector, loop func(n int) (int, error)) measure.Case {
	return measure.Case{
		Title: title, Elements: 1e5, Checksum: work.Identity,
		Contenders: []measure.Contender{
			measure.Millrace(counting(connector)),
			measure.Peer("loop", counting(loop)),
			{Name: "10 elements", Elements: 10, Run: counting(connector)},
			{Name: "loop, 10 elements", Elements: 10, Peer: true, Run: counting(loop)},
			{Name: "1,000,000 elements", Elements: mostElements, Run: counting(connector)},
		},
	}
}

func counting(run func(n int) (int, error)) measure.Func {
	return func(t *measure.Trial) (int, error) { return run(t.N) }
}

func one[T any](T) int { return 1 }
