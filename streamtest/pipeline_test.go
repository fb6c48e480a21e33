package streamtest_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/streamtest"
)

func TestCallersBubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		numbers := make(chan int)
		streamtest.Create(flux.FromChan(numbers)).
			Then(func() { numbers <- 1 }).ExpectNext(1).
			Then(func() { close(numbers) }).ExpectComplete().
			Verify(t)
	})
}

func TestDiscards(t *testing.T) {
	source := streamtest.NewPublisher[int]()
	s := streamtest.Create(flux.From(source).Buffer(5)).Then(func() { source.Next(1, 2) }).ThenCancel()
	s.ExpectDiscarded(2, 1).Verify(t)
	assertFails(t, s.ExpectDiscarded(1), "> discarded [1] discarded [1 2]")
	assertFails(t, s.ExpectDiscarded(int64(1), int64(2)), "the types [int64], and got [int]")
}

func TestEndlessSynchronousSource(t *testing.T) {
	endless := flux.FromSeq(func(yield func(int) bool) {
		for i := 0; yield(i); i++ {
		}
	})
	streamtest.Create(endless).ExpectNextCount(20_000).ExpectNext(20_000).ThenCancel().Verify(t)
}

func TestVirtualTime(t *testing.T) {
	took := streamtest.Create(flux.Never[int]().Timeout(time.Hour).Retry(2)).ExpectError(millrace.ErrTimeout).Verify(t)
	assert.Equal(t, 3*time.Hour, took)
}
