package sinks

import (
	"context"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/hub"
)

const defaultBuffer = 256

// Everything is the history of a replay sink that forgets nothing.
const Everything = hub.Everything

// An Option adjusts a [Many].
type Option struct {
	apply func(*hub.SinkConfig, fault.Args) fault.Args
}

// Buffer sets how many elements a sink holds for subscribers that have not asked
// for them, beyond its history. The default is 256.
func Buffer(n int) Option {
	return Option{func(c *hub.SinkConfig, args fault.Args) fault.Args {
		c.Buffer = n
		return args.AtLeast("Buffer", n, 1)
	}}
}

// TTL keeps an element out of a replay sink's history once it is that old.
func TTL(d time.Duration) Option {
	return Option{func(c *hub.SinkConfig, args fault.Args) fault.Args {
		c.MaxAge = d
		return args.Positive("TTL", d).That(c.History > 0, "an option", "TTL", "it only on NewReplay")
	}}
}

// RequireSubscriber refuses elements with [ErrNoSubscribers] while nobody listens,
// where a sink would otherwise hold them for the next subscriber. It suits events
// that go stale.
func RequireSubscriber() Option {
	return Option{func(c *hub.SinkConfig, args fault.Args) fault.Args {
		c.Attended = true
		return args
	}}
}

// A Many is a sink of any number of elements.
type Many[T any] struct {
	name    string
	history int
	hub     *hub.Sink[T]
}

// NewUnicast returns a sink for one subscriber at a time; a second fails with
// [ErrTaken]. What one leaves behind goes to the next.
func NewUnicast[T any](options ...Option) *Many[T] {
	return newMany[T]("Unicast", hub.SinkConfig{Exclusive: true}, options)
}

// NewMulticast returns a sink that sends each element to every subscriber. While
// it has none, elements wait in its buffer for the next.
func NewMulticast[T any](options ...Option) *Many[T] {
	return newMany[T]("Multicast", hub.SinkConfig{}, options)
}

// NewReplay returns a multicast sink that starts each subscriber with the last
// history elements, or [Everything]. With no subscriber it always has room.
func NewReplay[T any](history int, options ...Option) *Many[T] {
	fault.Check("NewReplay").AtLeast("history", history, 1).Must()
	return newMany[T]("Replay", hub.SinkConfig{History: history}, options)
}

func newMany[T any](kind string, config hub.SinkConfig, options []Option) *Many[T] {
	config.Buffer = defaultBuffer
	args := fault.Check("New" + kind)
	for _, option := range options {
		args.Given("an option", option.apply != nil).Must()
		option.apply(&config, args).Must()
	}
	return &Many[T]{"sinks." + kind, config.History, hub.NewSink[T](config)}
}

// Emit waits until there is room for v, and puts it in the stream. It fails with
// the cause of ctx, or with [ErrClosed]. The callbacks of subscribers under [Wait]
// may run within it. If one that the sink calls finds that same sink full, it gets
// [ErrDeadlock]. As with a channel, a subscriber that has moved to another goroutine, as by
// PublishOn or MapAsync, waits like any producer; to feed work back, use Flux.ExpandConcurrently.
func (s *Many[T]) Emit(ctx context.Context, v T) error { return s.hub.Emit(ctx, v) }

// TryEmit is Emit that fails with millrace.ErrOverflow instead of waiting for room.
func (s *Many[T]) TryEmit(v T) error { return s.hub.TryEmit(v, false) }

// Complete ends the stream. Only the first end counts: a later one gets [ErrClosed].
func (s *Many[T]) Complete() error { return s.hub.Close(nil) }

// Error is Complete that fails the stream with err, which must not be nil.
func (s *Many[T]) Error(err error) error { return fail(s.hub, err) }

// Abort is Error for a consumer that has stopped for good: the queued elements are not
// delivered. It passes to then, in order, those that no subscriber has had. It may follow Complete.
//
// It calls then exactly once, either before it returns or after the delivery that is under
// way. So a subscriber's callback may call Abort too. It fails only for a nil argument.
func (s *Many[T]) Abort(err error, then func(unsent []T)) error {
	invalid := fault.Check("Abort").Given("err", err != nil).Given("then", then != nil).Err
	if invalid == nil {
		s.hub.Abort(err, then)
	}
	return invalid
}

func fail[T any](sink *hub.Sink[T], err error) error {
	if invalid := fault.Check("Error").Given("err", err != nil).Err; invalid != nil {
		return invalid
	}
	return sink.Close(err)
}

// Subscribers returns how many there are now.
func (s *Many[T]) Subscribers() int { return s.hub.Members() }

// Flux returns the stream. It takes at most one policy, which says what happens when a
// subscriber is slow. The default is [Wait].
func (s *Many[T]) Flux(policy ...Policy) flux.Flux[T] {
	if err := fault.Check("Flux").That(len(policy) <= 1, "the number of policies", len(policy), "at most 1").Err; err != nil {
		return flux.Error[T](err)
	}
	member := s.hub.Plan(s.name, false)
	if len(policy) == 0 || policy[0].overflow == nil {
		return flux.From(member)
	}
	p := policy[0]
	if err := fault.Check(p.name).AtLeast("limit", p.limit, 1).Err; err != nil {
		return flux.Error[T](err)
	}
	limit := hub.Config{Buffer: p.limit, History: s.history}.Capacity()
	return flux.From(hub.Lossy(p.name, member, limit, s.hub.Backlog, p.overflow))
}
