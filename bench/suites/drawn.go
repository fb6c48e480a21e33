package suites

import (
	"math/rand/v2"

	"github.com/millrace-go/millrace/bench/chain"
	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/pipeline"
	"github.com/millrace-go/millrace/bench/work"
)

// A Draw says which random work to measure. A larger Count only adds rows.
type Draw struct {
	Seed  uint64
	Count int
}

func (d Draw) random() *rand.Rand { return rand.New(rand.NewPCG(d.Seed, 0)) }

// Monos measures chains that nobody picked. Each has two rows: in FlatMap, and for each request.
func Monos(draw Draw) []measure.Case {
	random := draw.random()
	var cases []measure.Case
	for range draw.Count {
		c := chain.Draw(random)
		cases = append(cases, c.InFlatMap(), c.ForEachRequest())
	}
	return numbered(cases...)
}

// Pipelines measures pipelines that nobody picked. They take the four loads in turn.
func Pipelines(draw Draw) []measure.Case {
	loads := []pipeline.Load{
		{Short: true, Goroutines: 1}, {Short: true, Goroutines: work.Clients},
		{Goroutines: 1}, {Goroutines: work.Clients},
	}
	random := draw.random()
	var cases []measure.Case
	for i := range draw.Count {
		cases = append(cases, pipeline.Draw(random).Under(loads[i%len(loads)]))
	}
	return numbered(cases...)
}
