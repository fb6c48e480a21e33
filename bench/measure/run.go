package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

// Options say how long and whom to measure.
type Options struct {
	Rounds     int           // samples of each contender
	SampleTime time.Duration // a sample repeats the work until this has passed
	SkipPeers  bool
}

// Run takes one sample of each contender in every round, so that a change in
// the machine's speed hits them all. It fails at the first wrong checksum.
func Run(c Case, options Options) (_ Result, err error) {
	if c.Setup != nil {
		cleanup, setupErr := c.Setup(c.Elements)
		if setupErr != nil {
			return Result{}, fmt.Errorf("row %d: %w", c.Row, setupErr)
		}
		defer func() { err = errors.Join(err, cleanup()) }()
	}
	if c.Metrics == nil {
		c.Metrics = []Metric{Time, Allocs}
	}
	result := Result{Case: c}
	checksums := map[int]int{}
	for _, contender := range c.Contenders {
		if contender.Peer && options.SkipPeers {
			continue
		}
		contender.Elements = cmp.Or(contender.Elements, c.Elements)
		if _, known := checksums[contender.Elements]; !known {
			checksums[contender.Elements] = c.Checksum(contender.Elements)
		}
		result.Series = append(result.Series, Series{contender, map[Metric][]float64{}})
	}
	for round := range options.Rounds {
		for i := range result.Series {
			// Each round starts one further on, so that nobody is always first.
			series := result.Series[(round+i)%len(result.Series)]
			figures, err := sample(series.Contender, checksums[series.Elements], options.SampleTime)
			if err != nil {
				return Result{}, fmt.Errorf("row %d, %s: %w", c.Row, series.Name, err)
			}
			for metric, value := range figures {
				series.Samples[metric] = append(series.Samples[metric], value)
			}
		}
	}
	return result, nil
}

func sample(contender Contender, want int, atLeast time.Duration) (map[Metric]float64, error) {
	if contender.Procs > 0 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(contender.Procs))
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	trial := &Trial{N: contender.Elements, Ctx: ctx, figures: map[Metric]float64{}}
	var before, after runtime.MemStats
	runtime.GC() // nobody pays for another's garbage
	runtime.ReadMemStats(&before)
	cpuBefore := ProcessCPU()

	runs, elapsed := 0, time.Duration(0)
	for start := time.Now(); runs == 0 || elapsed < atLeast; elapsed = time.Since(start) {
		// Growing batches keep the cost of the clock out of short runs.
		for range 1 + runs/4 {
			got, err := contender.Run(trial)
			if err != nil {
				return nil, err
			}
			if got != want {
				return nil, fmt.Errorf("checksum is %d, want %d", got, want)
			}
			runs++
		}
	}

	cpu := ProcessCPU() - cpuBefore
	runtime.ReadMemStats(&after)
	elements := float64(runs) * float64(trial.N)
	trial.Report(Time, float64(elapsed)/elements)
	trial.Report(CPU, float64(cpu)/elements)
	trial.Report(Allocs, float64(after.Mallocs-before.Mallocs)/elements)
	return trial.figures, nil
}
