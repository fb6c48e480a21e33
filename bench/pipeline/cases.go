package pipeline

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

// A Load says how long the streams are, and how many goroutines run them.
type Load struct {
	Short      bool
	Goroutines int
}

const (
	shortLength = 8
	// The elements of all the streams of one run. Both divide evenly among 32 goroutines.
	shortTotal = 10_240
	longTotal  = 1_024_000
)

// split shares n elements among streams.
func (l Load) split(n int) (streams, length int) {
	if l.Short {
		return n / shortLength, shortLength
	}
	return l.Goroutines, n / l.Goroutines
}

// Under compares the pipeline with each library that can do its job.
func (p Pipeline) Under(load Load) measure.Case {
	in := new(input)
	once := func(ctx context.Context, run runner) (int, error) {
		sum := checksum{factor: 1}
		if p.ordered() {
			sum.factor = 31
		}
		err := run(ctx, in, &sum)
		return sum.total, err
	}
	repeated := func(run runner) measure.Func {
		return func(t *measure.Trial) (int, error) {
			streams, _ := load.split(t.N)
			return work.Requests(t.Ctx, load.Goroutines, streams, func(ctx context.Context, _ int) (int, error) { return once(ctx, run) })
		}
	}

	contenders := []measure.Contender{measure.Millrace(repeated(p.inMillrace)), measure.Library("rill", repeated(p.inRill))}
	switch {
	case !p.has(func(s stage) bool { return s.concurrent }):
		contenders = append(contenders, measure.Library("ro", repeated(p.inRo)))
	case !p.has(func(s stage) bool { return s.timed }):
		contenders = append(contenders,
			measure.Library("errgroup", repeated(p.inLoops(inErrGroup))),
			measure.Library("conc", repeated(p.inLoops(inConc))))
	}

	elements := longTotal
	if load.Short {
		elements = shortTotal
	}
	_, length := load.split(elements)
	who := "alone"
	if load.Goroutines > 1 {
		who = fmt.Sprintf("from %d goroutines", load.Goroutines)
	}
	return measure.Case{
		Title: fmt.Sprintf("%d elements, %s: %s", length, who, p), Elements: elements,
		Setup: func(n int) (func() error, error) {
			_, length := load.split(n)
			return in.create(length)
		},
		Checksum: func(n int) int {
			streams, _ := load.split(n)
			sum, _ := once(context.Background(), p.inLoops(oneByOne)) // a failure would fail the contenders too
			return streams * sum
		},
		Contenders: contenders, Targets: []measure.Target{measure.OverBestPeer(1)},
	}
}
