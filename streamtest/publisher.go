package streamtest

import (
	"context"
	"slices"
	"sync"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/signaltest"
)

// A Violation is a rule that a [Publisher] breaks.
type Violation int

// The rules that a [Publisher] can break.
const (
	IgnoreDemand Violation = iota + 1 // sends elements that were not requested (rule 1.1)
	IgnoreEnd                         // goes on after OnComplete or OnError (rule 1.7)
	IgnoreCancel                      // goes on after Cancel (rule 1.8)
)

// A Publisher is a hot source that a test drives by hand, from any goroutine.
// An element goes to those who are subscribed at that moment, and fails with
// millrace.ErrOverflow one that has no demand. A subscriber that comes after
// the end gets the terminal signal.
type Publisher[T any] struct {
	*Probe[T]
	hub *hub[T]
}

// NewPublisher returns a publisher that keeps every rule but the given ones.
func NewPublisher[T any](violations ...Violation) *Publisher[T] {
	h := &hub[T]{policy: signaltest.Policy{
		FailWithoutDemand: true,
		IgnoreDemand:      slices.Contains(violations, IgnoreDemand),
		IgnoreEnd:         slices.Contains(violations, IgnoreEnd),
		IgnoreCancel:      slices.Contains(violations, IgnoreCancel),
	}}
	return &Publisher[T]{NewProbe[T](h), h}
}

// Next sends elements.
func (p *Publisher[T]) Next(elements ...T) {
	for _, element := range elements {
		p.hub.send(signaltest.Signal[T]{Kind: signaltest.Next, Element: element})
	}
}

// Complete sends OnComplete.
func (p *Publisher[T]) Complete() { p.hub.send(signaltest.Signal[T]{Kind: signaltest.Complete}) }

// Error sends OnError.
func (p *Publisher[T]) Error(err error) {
	p.hub.send(signaltest.Signal[T]{Kind: signaltest.Error, Err: err})
}

// Subscribers returns how many subscribers the next signal would go to.
func (p *Publisher[T]) Subscribers() int {
	p.hub.mu.Lock()
	defer p.hub.mu.Unlock()
	return len(p.hub.open())
}

type hub[T any] struct {
	policy signaltest.Policy

	mu    sync.Mutex
	feeds []*signaltest.Feed[T]
	end   []signaltest.Signal[T] // the first terminal signal, once there is one
}

func (h *hub[T]) Subscribe(ctx context.Context, subscriber millrace.Subscriber[T]) {
	feed := signaltest.NewFeed(subscriber, h.policy)
	h.mu.Lock()
	feed.Push(h.end...) // only queues, since the feed has not started
	h.feeds = append(h.open(), feed)
	h.mu.Unlock()
	feed.Start(ctx)
}

func (h *hub[T]) send(signal signaltest.Signal[T]) {
	h.mu.Lock()
	if signal.Kind.Terminal() && h.end == nil {
		h.end = append(h.end, signal)
	}
	feeds := slices.Clone(h.open())
	h.mu.Unlock()
	for _, feed := range feeds {
		feed.Push(signal)
	}
}

func (h *hub[T]) open() []*signaltest.Feed[T] {
	h.feeds = slices.DeleteFunc(h.feeds, (*signaltest.Feed[T]).Closed)
	return h.feeds
}
