package main

import (
	"errors"
	"log"
	"sync/atomic"

	"github.com/millrace-go/millrace"
)

// A link stands in for one Java subscriber.
type link struct {
	id          int64
	signals     *log.Logger
	upstream    atomic.Pointer[millrace.Subscription]
	lastRequest chan struct{} // closed when the latest Request has returned
}

func (l *link) subscription() millrace.Subscription { return *l.upstream.Load() }

// request keeps requests in order, but off the goroutine that reads commands: a
// synchronous source may not return until a later command cancels it.
func (l *link) request(n int64) {
	previous, done := l.lastRequest, make(chan struct{})
	l.lastRequest = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		l.subscription().Request(n)
	}()
}

func (l *link) OnSubscribe(subscription millrace.Subscription) {
	l.upstream.Store(&subscription)
	l.signals.Println("subscribed", l.id)
}

func (l *link) OnNext(element int) { l.signals.Println("next", l.id, element) }

func (l *link) OnComplete() { l.signals.Println("complete", l.id) }

func (l *link) OnError(err error) {
	kind := "error"
	if errors.Is(err, millrace.ErrInvalidRequest) {
		kind = "invalid"
	}
	l.signals.Printf("%s %d %q", kind, l.id, err)
}
