//nolint:testableexamples // they print nothing and need a *testing.T, so TestExamples runs them
package streamtest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/streamtest"
)

// t stands for the argument of the test that an example would be part of.
var t *testing.T

func TestExamples(test *testing.T) {
	t = test
	ExampleCreate()
	ExampleDefer()
	ExampleScript_AssertNext()
	ExamplePublisher()
	ExampleProbe()
	ExampleMarbles()
}

func ExampleCreate() {
	streamtest.Create(flux.Never[int]().Timeout(time.Hour).OnErrorReturn(-1)).
		ExpectSilence(time.Hour).
		ExpectNext(-1).
		ExpectComplete().
		Verify(t)
}

func ExampleDefer() {
	streamtest.Defer(func() flux.Flux[string] {
		replies := make(chan string) // made inside the bubble
		return flux.FromChan(replies).Timeout(time.Minute)
	}).ExpectError(millrace.ErrTimeout).Verify(t)
}

func ExampleScript_AssertNext() {
	streamtest.Create(flux.Range(0, 3).CollectList()).
		AssertNext(func(t require.TestingT, list []int) { assert.Len(t, list, 3) }).
		ExpectComplete().
		Verify(t)
}

func ExamplePublisher() {
	source := streamtest.NewPublisher[int]()
	streamtest.Create(flux.From(source).Buffer(2)).
		Then(func() { source.Next(1, 2, 3) }).
		ExpectNext([]int{1, 2}).
		ThenCancel().
		ExpectDiscarded(3).
		Verify(t)
}

func ExampleProbe() {
	probe := streamtest.NewProbe(flux.Range(0, 100))
	streamtest.Create(flux.From(probe).Take(2)).ExpectNext(0, 1).ExpectComplete().Verify(t)
	assert.EqualValues(t, 2, probe.Requested())
	assert.True(t, probe.Cancelled())
}

func ExampleMarbles() {
	source := streamtest.Marbles("a-b--(c|)")
	streamtest.Create(flux.From(source).Map(strings.ToUpper)).ExpectMarbles("A-B--(C|)").Verify(t)
}
