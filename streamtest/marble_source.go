package streamtest

import (
	"context"
	"errors"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// ErrMarble is the error that # stands for in the diagram of a source.
var ErrMarble = errors.New("streamtest: marble error")

// Marbles returns a cold source that plays diagram, with each letter as a
// string. A signal that falls due behind an unrequested element waits for the
// request. A malformed diagram fails the stream with millrace.ErrInvalidArgument.
func Marbles(diagram string) millrace.Publisher[string] { return newTimeline(diagram, letters) }

// MarblesOf is [Marbles] with a legend of the element that each letter stands for.
func MarblesOf[T any](diagram string, legend map[rune]T) millrace.Publisher[T] {
	return newTimeline(diagram, legendOf(legend))
}

type timeline[T any] []marble[T]

func newTimeline[T any](diagram string, lookUp legend[T]) timeline[T] {
	marbles, _, err := parse(diagram, lookUp)
	if err != nil {
		return timeline[T]{{Kind: signaltest.Error, Err: err}}
	}
	return marbles
}

func (l timeline[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	feed, start := signaltest.NewFeed(subscriber, signaltest.Policy{}), time.Now()
	feed.Start(ctx)
	l.play(feed, start)
}

// play sets one timer at a time, so that signals keep their order.
func (l timeline[T]) play(feed *signaltest.Feed[T], start time.Time) {
	for i, marble := range l {
		if wait := marble.due - time.Since(start); wait > 0 {
			feed.StopOnClose(time.AfterFunc(wait, func() { l[i:].play(feed, start) }).Stop)
			return
		}
		feed.Push(marble.Signal)
	}
}
