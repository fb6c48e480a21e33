package streamtest_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/streamtest"
	"github.com/millrace-go/millrace/tck"
)

func TestPublisherKeepsTheRules(t *testing.T) {
	t.Run("fails without demand", func(t *testing.T) {
		p := streamtest.NewPublisher[int]()
		streamtest.Create(p, streamtest.InitialRequest(1)).
			Then(func() { p.Next(1, 2, 3) }).ExpectNext(1).ExpectError(millrace.ErrOverflow).Verify(t)
	})
	t.Run("ends once, also for a latecomer", func(t *testing.T) {
		p := streamtest.NewPublisher[int]()
		streamtest.Create(p).Then(func() { p.Error(errBoom); p.Next(1); p.Complete() }).ExpectError(errBoom).Verify(t)
		streamtest.Create(p).ExpectError(errBoom).Verify(t)
	})
	t.Run("stops on cancel", func(t *testing.T) {
		p := streamtest.NewPublisher[int]()
		streamtest.Create(p).
			Then(func() { assert.Equal(t, 1, p.Subscribers()) }).
			ThenCancel().
			Then(func() { assert.Zero(t, p.Subscribers()); p.Next(1) }).
			Verify(t)
	})
	t.Run("serialises producers", func(t *testing.T) {
		p := streamtest.NewPublisher[int]()
		streamtest.Create(p).Then(func() {
			var producers sync.WaitGroup
			for range 4 {
				producers.Go(func() { p.Next(make([]int, 500)...) })
			}
			producers.Wait()
			p.Complete()
		}).ExpectNextCount(2000).ExpectComplete().Verify(t)
	})
}

func TestPublisherBreaksRulesWhenTold(t *testing.T) {
	p := streamtest.NewPublisher[int](streamtest.IgnoreDemand)
	assertFails(t, streamtest.Create(p, streamtest.InitialRequest(1)).Then(func() { p.Next(1, 2) }).ExpectNext(1, 2),
		"rule 1.1: OnNext(2) beyond the 1 requested")

	p = streamtest.NewPublisher[int](streamtest.IgnoreEnd)
	assertFails(t, streamtest.Create(p).Then(func() { p.Complete(); p.Next(1) }).ExpectComplete(),
		"rule 1.7: OnNext(1) after OnComplete")

	p = streamtest.NewPublisher[int](streamtest.IgnoreCancel)
	assertFails(t, streamtest.Create(p).ThenCancel().Then(func() { p.Next(1) }), "> no more signals OnNext(1)")
}

func TestProbe(t *testing.T) {
	probe := streamtest.NewProbe(streamtest.Marbles("-a"))
	assert.Zero(t, probe.Subscriptions())
	streamtest.Create(probe, streamtest.InitialRequest(2)).ThenRequest(3).ExpectNext("a").
		Then(func() { assert.False(t, probe.Cancelled()) }).
		Verify(t)
	assert.True(t, probe.Cancelled())
	assert.EqualValues(t, 5, probe.Requested())

	streamtest.Create(probe).Verify(t)
	assert.Equal(t, 2, probe.Subscriptions())
	assert.Equal(t, []int64{2, 3, millrace.Unbounded}, probe.Requests())
	assert.Equal(t, int64(millrace.Unbounded), probe.Requested())
}

func TestMarblesAndProbeConform(t *testing.T) {
	tck.VerifyPublisher(t, func(n int64) millrace.Publisher[string] {
		return streamtest.NewProbe(streamtest.Marbles(strings.Repeat("a", int(n)) + "|"))
	}, tck.Strict(), tck.Failing(func() millrace.Publisher[string] { return streamtest.Marbles("a#") }))
}

func TestMarblesWaitForDemand(t *testing.T) {
	streamtest.Create(streamtest.MarblesOf("ab|", map[rune]int{'a': 1, 'b': 2}), streamtest.InitialRequest(1)).
		ExpectNext(1).ExpectSilence(time.Minute).ThenRequest(1).ExpectNext(2).ExpectComplete().Verify(t)
}

func TestMalformedDiagrams(t *testing.T) {
	for _, diagram := range []string{"(a", "a)", "((a))", "(a-a)", "|a", "#|", "b"} {
		streamtest.Create(streamtest.MarblesOf(diagram, map[rune]int{'a': 1})).ExpectError(millrace.ErrInvalidArgument).Verify(t)
	}
}
