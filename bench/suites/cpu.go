package suites

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/destel/rill"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	cores     = 2
	totalWork = 320 * time.Millisecond // of one run
)

// CPU spreads computation of several sizes over two cores, even and skewed.
func CPU() []measure.Case {
	stepsPerSecond := calibrate()
	var cases []measure.Case
	for _, each := range []time.Duration{time.Microsecond, 100 * time.Microsecond, 10 * time.Millisecond} {
		steps := int(stepsPerSecond * each.Seconds())
		even := func(i int) int { return compute(i, steps) }
		// The same mean, with half of all the work in one element of 16.
		skewed := func(i int) int {
			if i%16 == 5 {
				return compute(i, 8*steps)
			}
			return compute(i, 8*steps/15)
		}
		elements := int(totalWork / each)
		cases = append(cases,
			onTwoCores(fmt.Sprint(each, " each, even"), elements, even),
			onTwoCores(fmt.Sprint(each, " each, skewed"), elements, skewed))
	}
	return numbered(cases...)
}

func onTwoCores(title string, elements int, task func(int) int) measure.Case {
	job, serial := work.Job{Task: task, Concurrency: concurrency}, work.SumOf(task)
	contenders := []measure.Contender{
		measure.Variant("MapAsync 16", job.MapAsync),
		measure.Variant("MapAsync 2", work.Job{Task: task, Concurrency: cores}.MapAsync),
		measure.Variant("MapAsyncUnordered 16", job.MapAsyncUnordered),
		measure.Variant("FlatMap 16", job.FlatMap),
		measure.Variant("FlatMapSequential 16 on Parallel", func(t *measure.Trial) (int, error) {
			return work.SumContext(t.Ctx, flux.Range(0, t.N).FlatMapSequential(job.On(schedulers.Parallel()), concurrency))
		}),
		measure.Variant("2 rails", func(t *measure.Trial) (int, error) {
			return work.SumContext(t.Ctx, flux.Range(0, t.N).Parallel(cores).RunOn(schedulers.Parallel()).Map(task).Sequential())
		}),
		measure.Variant("2 rails, with Prefetch", func(t *measure.Trial) (int, error) {
			prefetch := flux.Prefetch(min(64, max(1, t.N/1000)))
			return work.SumContext(t.Ctx, flux.Range(0, t.N).Parallel(cores).RunOn(schedulers.Parallel(), prefetch).Map(task).Sequential())
		}),
		measure.Variant("MapAsync 16 of batches", func(t *measure.Trial) (int, error) {
			return work.SumContext(t.Ctx, flux.Range(0, t.N).Buffer(max(1, t.N/1000)).MapAsync(func(_ context.Context, batch []int) (sum int, _ error) {
				for _, i := range batch {
					sum += task(i)
				}
				return sum, nil
			}, concurrency))
		}),
		measure.Peer("channel workers", job.Workers),
		measure.Library("rill, in order", func(t *measure.Trial) (int, error) {
			return work.RillSum(rill.OrderedMap(work.RillRange(t.Ctx, 0, t.N), concurrency, job.Try(t.Ctx)))
		}),
		measure.Peer("plain loop", func(t *measure.Trial) (int, error) { return serial(t.N), nil }),
	}
	for i := range contenders {
		contenders[i].Procs = cores
	}
	return measure.Case{
		Title: title, Elements: elements, Checksum: serial, Contenders: contenders,
		Targets: []measure.Target{measure.Faster(1.8, "plain loop")},
	}
}

// compute runs a xorshift generator. Unlike spinning on the clock, it gets
// nowhere while it waits for a core.
//
//go:noinline
func compute(seed, steps int) int {
	x := uint32(seed) + 1
	for range steps {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return int(x)
}

// calibrate returns the steps of compute in a second, from the least disturbed of some tries.
func calibrate() float64 {
	const steps = 1e6
	fastest := time.Duration(math.MaxInt64)
	for seed := range 10 {
		start := time.Now()
		runtime.KeepAlive(compute(seed, steps))
		fastest = min(fastest, time.Since(start))
	}
	return steps / fastest.Seconds()
}
