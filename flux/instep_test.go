package flux_test

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func firstOfPair(a, _ int) int { return a }

// readTogether gives read the two groups of src.
func readTogether(src intFlux, key func(int) int, read func(a, b intFlux) intFlux) intFlux {
	return src.GroupBy(key).Take(2).Buffer(2).FlatMap(func(both []intGroup) intFlux { return read(both[0].Flux, both[1].Flux) }, 1)
}

// lateSecond gives the second group element 1, and then none before element n.
func lateSecond(n int) func(int) int {
	return func(i int) int {
		if i == 1 || i >= n {
			return 1
		}
		return 0
	}
}

var readersInStep = map[string]func(a, b intFlux) intFlux{
	"Zip2":    func(a, b intFlux) intFlux { return flux.Zip2(a, b, firstOfPair) },
	"ZipWith": func(a, b intFlux) intFlux { return a.ZipWith(b, firstOfPair) },
	"behind hops": func(a, b intFlux) intFlux {
		return a.PublishOn(schedulers.Parallel()).ZipWith(b.PublishOn(schedulers.Parallel()), firstOfPair)
	},
	"on a scheduler": func(a, b intFlux) intFlux { return a.ZipWith(b, firstOfPair).SubscribeOn(schedulers.Parallel()) },
	"nested": func(a, b intFlux) intFlux {
		numbers := flux.Range(0, math.MaxInt)
		return a.ZipWith(numbers, firstOfPair).ZipWith(b.ZipWith(numbers, firstOfPair), firstOfPair)
	},
	"with a fold":    func(a, b intFlux) intFlux { return a.ZipWith(b.Last(), firstOfPair) },
	"MergeComparing": func(a, b intFlux) intFlux { return flux.MergeComparing(cmp.Compare, a, b) },
	"SequenceEqual": func(a, b intFlux) intFlux {
		return flux.From(mono.SequenceEqualFunc(a, b, func(int, int) bool { return true }).ThenReturn(0))
	},
}

func TestGroupsReadInStepProgressOrNameTheCause(t *testing.T) {
	for name, read := range readersInStep {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				_, err := readTogether(flux.Range(0, 4000), lateSecond(2000), read).ToSlice(ctx)
				require.NoError(t, err)

				_, err = readTogether(flux.Range(0, 20_000), lateSecond(10_000), read).ToSlice(ctx)
				if name == "behind hops" || name == "nested" { // an element may be on its way
					require.ErrorIs(t, err, context.DeadlineExceeded)
					return
				}
				require.ErrorIs(t, err, millrace.ErrOverflow)
				assert.ErrorContains(t, err, "out of step")
			})
		})
	}
}

func TestAZipOfGroupsOutOfStepAccountsForEveryElement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sent, discarded atomic.Int32
		source := flux.Range(0, 20_000).DoOnNext(func(int) { sent.Add(1) })
		pairs, start := 0, time.Now()
		err := readTogether(source, lateSecond(10_000), readersInStep["Zip2"]).DoOnDiscard(func(int) { discarded.Add(1) }).
			ForEach(t.Context(), func(int) error { pairs++; return nil })
		require.ErrorIs(t, err, millrace.ErrOverflow)
		assert.EqualValues(t, sent.Load(), 2*pairs+int(discarded.Load()))
		assert.LessOrEqual(t, time.Since(start), 5*time.Second)
	})
}

func TestAZipOfGroupsThatIsOnlySlowCompletes(t *testing.T) {
	const pairs, pause = 6000, 3 * time.Second
	ticks := flux.Range(0, pairs).DelayElements(pause)
	zip := readersInStep["Zip2"]
	for name, read := range map[string]func(a, b intFlux) intFlux{
		"slow consumer": func(a, b intFlux) intFlux { return zip(a, b).DelayElements(pause) },
		"slow group":    func(a, b intFlux) intFlux { return zip(a, b.DelayElements(pause)) },
		"slow behind a queue": func(a, b intFlux) intFlux {
			return zip(a, b.PublishOn(schedulers.Parallel(), flux.Prefetch(1000)).DelayElements(pause))
		},
		"slow behind a queue without end": func(a, b intFlux) intFlux {
			return zip(a, b.OnBackpressureBuffer(math.MaxInt, flux.OverflowError).DelayElements(pause))
		},
		"slow third stream": func(a, b intFlux) intFlux { return flux.Zip3(a, b, ticks, func(v, _, _ int) int { return v }) },
		"a zip for each": func(a, b intFlux) intFlux {
			return zip(a, ticks).MergeWith(zip(b, flux.Range(0, pairs)).Filter(func(int) bool { return false }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				got, err := readTogether(flux.Range(0, 2*pairs), modulo(2), read).Count().Block(t.Context())
				require.NoError(t, err)
				assert.EqualValues(t, pairs, got)
			})
		})
	}
}
