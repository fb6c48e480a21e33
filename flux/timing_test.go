package flux_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/signaltest"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/streamtest"
)

const oneFrame = streamtest.Frame

func drawn(diagram string) flux.Flux[string] { return flux.From(streamtest.Marbles(diagram)) }

func inFrames(n int) mono.Mono[int64] { return mono.Delay(time.Duration(n) * oneFrame) }

// lasting gives every element a span or a deadline of n frames.
func lasting(n int) func(string) mono.Mono[int64] {
	return func(string) mono.Mono[int64] { return inFrames(n) }
}

func spelled(batches flux.Flux[[]string]) flux.Flux[string] {
	return batches.Map(func(batch []string) string { return strings.Join(batch, "") })
}

func sideBySide(a, b string) string { return a + b }

// timeline shows each signal of f with the frame in which it came.
func timeline(t *testing.T, f flux.Flux[string]) string {
	var signals []string
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		note := func(s string) { signals = append(signals, fmt.Sprintf("%s@%d", s, time.Since(start)/oneFrame)) }
		ctx := streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { t.Errorf("the hook got: %v", err) })
		if err := f.ForEach(ctx, func(s string) error { note(s); return nil }); err != nil {
			note("#")
		} else {
			note("|")
		}
	})
	return strings.Join(signals, " ")
}

func TestTimelines(t *testing.T) {
	for name, c := range map[string]struct {
		stream flux.Flux[string]
		want   string
	}{
		"DelayElements":                   {drawn("(abc)---------|").DelayElements(3 * oneFrame), "a@3 b@6 c@9 |@10"},
		"DelayElements, failing":          {drawn("a#").DelayElements(3 * oneFrame), "a@3 #@3"},
		"DelaySequence":                   {drawn("ab---c#").DelaySequence(3 * oneFrame), "a@3 b@4 c@8 #@8"},
		"DelaySubscription":               {drawn("a-b|").DelaySubscription(2 * oneFrame), "a@2 b@4 |@5"},
		"DelaySubscriptionUntil":          {drawn("a|").DelaySubscriptionUntil(drawn("--#")), "#@2"},
		"TakeUntilOther":                  {drawn("-a--b--c").TakeUntilOther(drawn("-----x")), "a@1 b@4 |@5"},
		"TakeFor":                         {drawn("-a--b--c").TakeFor(3 * oneFrame), "a@1 |@3"},
		"SkipUntilOther":                  {drawn("-a--b--c|").SkipUntilOther(drawn("--|")), "b@4 c@7 |@8"},
		"SkipFor":                         {drawn("-a--b--c|").SkipFor(5 * oneFrame), "c@7 |@8"},
		"TimeoutWhen":                     {drawn("---ab---c").TimeoutWhen(inFrames(4), lasting(2)), "a@3 b@4 #@6"},
		"Sample":                          {drawn("-ab--c-------d-|").Sample(4 * oneFrame), "b@4 c@8 d@15 |@15"},
		"SampleBy":                        {drawn("-ab--c--d").SampleBy(drawn("---xx--|")), "b@3 c@7 |@7"},
		"SampleFirst":                     {drawn("-abc-------d-e|").SampleFirst(4 * oneFrame), "a@1 d@11 |@14"},
		"SampleTimeout":                   {drawn("-a-b-----c-d|").SampleTimeout(lasting(3)), "b@6 d@12 |@12"},
		"Debounce":                        {drawn("-a-b-----c-d|").Debounce(3 * oneFrame), "b@6 d@12 |@12"},
		"Debounce, failing":               {drawn("-a#").Debounce(3 * oneFrame), "#@2"},
		"Throttle":                        {drawn("-abc-------d-e|").Throttle(4 * oneFrame), "a@1 c@5 d@11 e@14 |@14"},
		"BufferTimeout":                   {spelled(drawn("-a-b-c--d---------e-|").BufferTimeout(3, 6*oneFrame)), "abc@5 d@14 e@20 |@20"},
		"BufferBy":                        {spelled(drawn("-a-b-------c-|").BufferBy(drawn("-----x--x"))), "ab@5 c@13 |@13"},
		"BufferBy, boundary ends":         {spelled(drawn("-a-b-c").BufferBy(drawn("----|"))), "ab@4 |@4"},
		"BufferEvery":                     {spelled(drawn("-ab------c-d-e|").BufferEvery(4 * oneFrame)), "ab@4 cd@12 e@14 |@14"},
		"BufferWhen":                      {spelled(drawn("-a-b-c-d-e-f|").BufferWhen(drawn("--x-----y"), lasting(4), 1)), "bc@6 ef@12 |@12"},
		"BufferWhen, overlapping":         {spelled(drawn("-a-b-c-d").BufferWhen(drawn("x-y|"), lasting(4), 2)), "ab@4 bc@6 |@6"},
		"BufferWhen, too many":            {spelled(drawn("-a-b-c-d").BufferWhen(drawn("x-y|"), lasting(4), 1)), "#@2"},
		"ZipWith":                         {drawn("-a---b-c-----|").ZipWith(drawn("---1-2-----3|"), sideBySide), "a1@3 b2@5 c3@11 |@12"},
		"ZipWith, failing":                {drawn("ab#").ZipWith(drawn("---12"), sideBySide), "#@2"},
		"ZipWith, delayed error":          {drawn("ab#").ZipWith(drawn("---123"), sideBySide, flux.DelayErrors()), "a1@3 b2@4 #@5"},
		"ZipWith, error behind leftovers": {drawn("ab#").ZipWith(drawn("---1|"), sideBySide, flux.DelayErrors()), "a1@3 #@4"},
		"CombineLatest2":                  {flux.CombineLatest2(drawn("-a-b-----c--|"), drawn("-----1-2|"), sideBySide), "b1@5 b2@7 c2@9 |@12"},
		"CombineLatest2, empty":           {flux.CombineLatest2(drawn("-a-b"), drawn("--|"), sideBySide), "|@2"},
		"WithLatestFrom":                  {drawn("-a---b---c-|").WithLatestFrom(drawn("---1--2-3"), sideBySide), "b1@5 c3@9 |@11"},
		"MergeSequential":                 {flux.MergeSequential(drawn("--a|"), drawn("b---c|")), "a@2 b@3 c@4 |@5"},
		"MergeComparing":                  {flux.MergeComparing(strings.Compare, drawn("b-d|"), drawn("-a--c|")), "a@1 b@4 c@4 d@5 |@5"},
		"MergePriority":                   {flux.MergePriority(strings.Compare, drawn("b-d|"), drawn("-a--c|")), "b@0 a@1 d@2 c@4 |@5"},
		"FirstWithSignal":                 {flux.FirstWithSignal(drawn("----a--b|"), drawn("--1------2|")), "1@2 2@9 |@10"},
		"FirstWithValue":                  {flux.FirstWithValue(drawn("#"), drawn("-|"), drawn("--a#"), drawn("----b|")), "a@2 #@3"},
		"SwitchMap": {
			drawn("-a------b---|").SwitchMap(func(string) flux.Flux[string] { return drawn("--1--2--3|") }),
			"1@3 2@6 1@10 2@13 3@16 |@17",
		},
		"Join": {
			drawn("-a-----b-----|").Join(drawn("---1-------2-|"), lasting(5), lasting(5), sideBySide, 2),
			"a1@3 b1@7 b2@11 |@13",
		},
		"GroupJoin": {
			drawn("-a-----b------c|").GroupJoin(drawn("--12-------3|"), lasting(5), lasting(2),
				func(s string, met []string) string { return s + strings.Join(met, "") }, 2),
			"a12@6 b3@12 c@15 |@15",
		},
		"Elapsed": {
			drawn("-a--b|").Elapsed(func(s string, d time.Duration) string { return fmt.Sprint(s, int(d/oneFrame)) }),
			"a1@1 b3@4 |@5",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, timeline(t, c.stream)) })
	}
}

func TestIntervalSkipsTicksForASlowConsumer(t *testing.T) {
	took := streamtest.Create(flux.Interval(time.Second), streamtest.InitialRequest(1)).
		ExpectNext(0).
		ThenAwait(time.Hour + time.Second/2).
		ThenRequest(5).
		ExpectNext(1).
		ExpectSilence(time.Second / 4).
		ExpectNext(2).
		ThenCancel().
		Verify(t)
	assert.Equal(t, time.Hour+2*time.Second, took, "the ticks stay on their grid")
}

func TestBufferTimeoutHoldsADueBatchAndReadsOneAhead(t *testing.T) {
	source := streamtest.NewProbe(drawn("a-----bcdef|"))
	streamtest.Create(spelled(flux.From(source).BufferTimeout(3, oneFrame)), streamtest.InitialRequest(0)).
		ExpectSilence(time.Hour).
		Then(func() { assert.EqualValues(t, 3, source.Requested()) }).
		ThenRequest(1).
		ExpectNext("abc").
		ThenRequest(1).
		ExpectNext("def").
		ExpectComplete().
		Verify(t)
}

func TestTimeoutWhenWaitsForDemand(t *testing.T) {
	streamtest.Create(drawn("ab|").TimeoutWhen(inFrames(2), lasting(2)), streamtest.InitialRequest(1)).
		ExpectNext("a").
		ExpectSilence(time.Hour).
		ThenRequest(1).
		ExpectNext("b").
		ExpectComplete().
		Verify(t)
}

func TestDebounceKeepsASettledElementUntilThereIsDemand(t *testing.T) {
	streamtest.Create(drawn("a---b---c|").Debounce(2*oneFrame), streamtest.InitialRequest(0)).
		ExpectSilence(time.Hour).
		ExpectDiscarded("a").
		ThenRequest(2).
		ExpectNext("b", "c").
		ExpectComplete().
		Verify(t)
}

func TestSampleStaysFreshBehindASlowConsumer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		now := func(int64) time.Duration { return time.Since(start) }
		samples := flux.Interval(time.Millisecond).Map(now).Sample(10*time.Millisecond + time.Microsecond).Take(3)
		require.NoError(t, samples.ForEach(t.Context(), func(madeAt time.Duration) error {
			assert.Less(t, now(0)-madeAt, 11*time.Millisecond)
			time.Sleep(time.Second)
			return nil
		}))
	})
}

func TestOnBackpressureBufferKeepsItsBoundWhileTheConsumerIsBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source, busy := streamtest.NewPublisher[int](), make(chan struct{})
		var got []int
		var discarded atomic.Int64
		stream := flux.From(source).OnBackpressureBuffer(4, flux.OverflowDropOldest).
			DoOnNext(func(n int) { <-busy; got = append(got, n) }).
			DoOnDiscard(func(int) { discarded.Add(1) })
		reader := &signaltest.Recorder[int]{}
		stream.Subscribe(t.Context(), reader)
		source.Next(0)
		go reader.Request(1)
		synctest.Wait()
		for n := 1; n <= 1000; n++ {
			source.Next(n)
		}
		assert.EqualValues(t, 996, discarded.Load())
		source.Complete()
		close(busy)
		synctest.Wait()
		reader.Request(10)
		assert.Equal(t, []int{0, 997, 998, 999, 1000}, got)
	})
}

func TestOverflowStopsAnEndlessSource(t *testing.T) {
	streamtest.Create(flux.Range(0, math.MaxInt).OnBackpressureBuffer(2, flux.OverflowError), streamtest.InitialRequest(0)).
		ExpectError(millrace.ErrOverflow).
		Verify(t)
}

func TestSwitchMapLetsAnInnerSendWhatItHasAtHand(t *testing.T) {
	for name, inner := range map[string]flux.Flux[int]{
		"list":     flux.Range(0, 1000),
		"callback": flux.Range(0, 1000).Map(func(n int) int { return n }),
	} {
		got, err := flux.Range(0, 3).SwitchMap(func(int) flux.Flux[int] { return inner }).ToSlice(t.Context())
		require.NoError(t, err)
		assert.Equal(t, 3000, len(got), name) //nolint:testifylint // Len would print the whole slice
	}
}

func TestFirstWithValueTellsFailureFromEmptiness(t *testing.T) {
	_, err := flux.FirstWithValue(flux.Empty[int](), flux.Error[int](streamtest.ErrMarble)).ToSlice(t.Context())
	assert.ErrorIs(t, err, streamtest.ErrMarble)
	assert.NotErrorIs(t, err, millrace.ErrEmpty)
	_, err = flux.FirstWithValue(flux.Empty[int]()).ToSlice(t.Context())
	assert.ErrorIs(t, err, millrace.ErrEmpty)
}

func TestTimedAndCombiningOperatorsNameTheirBadArguments(t *testing.T) {
	f := flux.Just("a")
	for complaint, stream := range map[string]flux.Flux[string]{
		"Interval: period is 0s":            flux.Interval(0).Map(func(int64) string { return "" }),
		"DelayElements: delay is -1ns":      f.DelayElements(-1),
		"DelaySubscription: duration is -1": f.DelaySubscription(-1),
		"SkipFor: duration is -1ns":         f.SkipFor(-1),
		"Sample: period is 0s":              f.Sample(0),
		"Debounce: quiet is 0s":             f.Debounce(0),
		"LimitRate: n is 0":                 f.LimitRate(0),
		"OnBackpressureBuffer: size is 0":   f.OnBackpressureBuffer(0, flux.OverflowError),
		"OnBackpressureBuffer: policy is 7": f.OnBackpressureBuffer(1, 7),
		"BufferTimeout: wait is 0s":         spelled(f.BufferTimeout(1, 0)),
		"BufferSliding: step is 0":          spelled(f.BufferSliding(1, 0)),
		"BufferWhile: keep is nil":          spelled(f.BufferWhile(nil)),
		"ZipWith: fn is nil":                f.ZipWith[string, string](f, nil),
		"Join: maxOpen is 0":                f.Join(f, lasting(1), lasting(1), sideBySide, 0),
		"MergeComparing: compare is nil":    f.MergeComparingWith(f, nil),
	} {
		_, err := stream.ToSlice(t.Context())
		assert.ErrorIs(t, err, millrace.ErrInvalidArgument)
		assert.ErrorContains(t, err, complaint)
	}
}
