package suites

import (
	"context"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	idleCPU    measure.Metric = "µs of CPU/s"
	idleWindow                = time.Second
)

// Idle measures the CPU of the process while pipelines wait for their second element.
func Idle() []measure.Case {
	return numbered(measure.Case{
		Title: "1,000 idle pipelines", Elements: 1000, Checksum: work.SumOf(work.Identity),
		Metrics: []measure.Metric{idleCPU},
		Contenders: []measure.Contender{
			measure.Millrace(whileIdle(func(input <-chan int, output chan<- int) error {
				return flux.FromChan(input).
					MapAsync(work.Job{Task: work.Identity}.Call, concurrency).
					PublishOn(schedulers.Parallel()).
					Timeout(time.Hour).
					ForEach(context.Background(), func(v int) error { output <- v; return nil })
			})),
			measure.Peer("channels", whileIdle(func(input <-chan int, output chan<- int) error {
				for v := range input {
					output <- v
				}
				return nil
			})),
		},
		// A thousandth of a core leaves room for the runtime's own wake-ups.
		Targets: []measure.Target{measure.AtMost(1000, idleCPU)},
	})
}

func whileIdle(pipeline func(input <-chan int, output chan<- int) error) measure.Func {
	return func(t *measure.Trial) (sum int, _ error) {
		pipelines, failed := errgroup.WithContext(context.Background())
		inputs, output := make([]chan int, t.N), make(chan int, t.N)
		for i := range inputs {
			inputs[i] = make(chan int, 1)
			inputs[i] <- i
			pipelines.Go(func() error { return pipeline(inputs[i], output) })
		}
		for range inputs {
			select {
			case v := <-output:
				sum += v
			case <-failed.Done():
			}
		}

		debug.FreeOSMemory() // or the scavenger would run within the window
		before := measure.ProcessCPU()
		time.Sleep(idleWindow)
		after := measure.ProcessCPU()
		t.Report(idleCPU, float64((after-before).Microseconds())/idleWindow.Seconds())

		for _, input := range inputs {
			close(input)
		}
		return sum, pipelines.Wait()
	}
}
