package rows

import (
	"slices"
	"sync"

	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
)

const subscribers = 8

func multicast() measure.Case {
	return measure.Case{
		Row: 12, Title: "One source to 8 subscribers", Elements: 1e5,
		Checksum: func(n int) int { return subscribers * work.SumOf(work.Identity)(n) },
		Contenders: []measure.Contender{
			measure.Millrace(func(t *measure.Trial) (int, error) { return work.Multicast(t.Ctx, t.N, subscribers) }),
			measure.Library("ro", func(t *measure.Trial) (sum int, _ error) {
				shared := ro.Connectable(roRange(0, t.N))
				for range subscribers {
					shared.SubscribeWithContext(t.Ctx, roAdder(&sum))
				}
				shared.ConnectWithContext(t.Ctx)
				return sum, nil
			}),
			measure.Peer("channels", multicastOverChannels),
		},
		Targets: twiceTheBestLibrary,
	}
}

func multicastOverChannels(t *measure.Trial) (int, error) {
	var listeners sync.WaitGroup
	var sums [subscribers]int
	var outputs [subscribers]chan int
	for i := range outputs {
		outputs[i] = make(chan int, work.ChannelSize)
		listeners.Go(func() { sums[i] = channelSum(outputs[i]) })
	}
	for v := range seqRange(t.Ctx, 0, t.N) {
		for _, output := range outputs {
			output <- v
		}
	}
	for _, output := range outputs {
		close(output)
	}
	listeners.Wait()
	return seqSum(slices.Values(sums[:])), nil
}
