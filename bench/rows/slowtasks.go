package rows

import (
	"sync"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

const (
	wallTime   measure.Metric = "ms"
	overFloor  measure.Metric = "% over the floor"
	peakActive measure.Metric = "in flight"
)

const taskTime = 30 * time.Millisecond

// slowTasks has a single peer because each sample takes two seconds, nearly all of it waiting.
func slowTasks() measure.Case {
	return measure.Case{
		Row: 15, Title: "1,000 tasks of 30 ms, 16 at a time", Elements: 1000, Checksum: work.SumOf(work.Identity),
		Metrics: []measure.Metric{wallTime, overFloor, peakActive},
		Contenders: []measure.Contender{
			measure.Millrace(withSlowTasks(work.Job.FlatMap)),
			measure.Library("errgroup", withSlowTasks(work.Job.ErrGroup)),
		},
		Targets: []measure.Target{measure.AtMost(3, overFloor), measure.Exactly(concurrency, peakActive)},
	}
}

func withSlowTasks(run func(work.Job, *measure.Trial) (int, error)) measure.Func {
	return func(t *measure.Trial) (int, error) {
		var mu sync.Mutex
		var active, peak int
		count := func(change int) {
			mu.Lock()
			defer mu.Unlock()
			active += change
			peak = max(peak, active)
		}
		start := time.Now()
		sum, err := run(work.Job{Concurrency: concurrency, Task: func(i int) int {
			count(1)
			defer count(-1)
			time.Sleep(taskTime)
			return i
		}}, t)
		elapsed := time.Since(start)

		floor := time.Duration((t.N+concurrency-1)/concurrency) * taskTime
		t.Report(wallTime, 1000*elapsed.Seconds())
		t.Report(overFloor, 100*float64(elapsed-floor)/float64(floor))
		t.Report(peakActive, float64(peak))
		return sum, err
	}
}
