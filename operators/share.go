package operators

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/hub"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// A Connectable shares one subscription to a source, which starts when it is told to.
type Connectable[T any] struct {
	name   string
	shared *hub.Shared[T] // nil if err is set, and in the zero value
	err    error
}

// Publish returns a Connectable whose subscribers get the elements that nobody has
// had yet. It takes [Prefetch].
func Publish[T any](src millrace.Publisher[T], options ...Option) Connectable[T] {
	return publish("Publish", src, options)
}

func publish[T any](name string, src millrace.Publisher[T], options []Option) Connectable[T] {
	s, err := rule.Configure(fault.Check(name), hopPrefetch, options, "Prefetch")
	return newConnectable(name, src, hub.Config{Buffer: s.Prefetch}, err)
}

func newConnectable[T any](name string, src millrace.Publisher[T], config hub.Config, err error) Connectable[T] {
	if err != nil {
		return Connectable[T]{err: err}
	}
	return Connectable[T]{name: name, shared: hub.NewShared(stream.PlanOf(src), config)}
}

func (c Connectable[T]) on(terms hub.Terms, args fault.Args) millrace.Publisher[T] {
	if c.err != nil {
		return Error[T](c.err)
	}
	if err := args.Given("the Connectable's source", c.shared != nil).Err; err != nil {
		return Error[T](err)
	}
	return c.shared.Plan(c.name, terms)
}

// Listen returns the stream of c for subscribers that do not connect it.
func Listen[T any](c Connectable[T]) millrace.Publisher[T] {
	return c.on(hub.Terms{}, fault.Check("Connectable"))
}

// Connect subscribes c to its source, unless it is subscribed, until ctx ends.
func Connect[T any](ctx context.Context, c Connectable[T]) Handle {
	if c.shared == nil {
		return SubscribeFunc(ctx, Listen(c), nil, nil, nil)
	}
	fault.Check("Connect").Given("ctx", ctx != nil).Must()
	return c.shared.Connect(ctx)
}

// AutoConnect returns the stream of c, which connects for good at the nth subscriber,
// or at once if n is 0.
func AutoConnect[T any](c Connectable[T], n int) millrace.Publisher[T] {
	if n == 0 && c.shared != nil {
		c.shared.ConnectForGood()
	}
	return c.on(hub.Terms{Quorum: n, Keep: true}, fault.Check("AutoConnect").AtLeast("n", n, 0))
}

// RefCount returns the stream of c, which connects once it has n subscribers, and
// disconnects once it has had none for grace.
func RefCount[T any](c Connectable[T], n int, grace time.Duration) millrace.Publisher[T] {
	args := fault.Check("RefCount").AtLeast("n", n, 1).AtLeast("grace", grace, 0)
	return c.on(hub.Terms{Quorum: n, Counted: true, Grace: grace}, args)
}

// Share runs src once for all its subscribers, while there are any. It takes [Prefetch].
func Share[T any](src millrace.Publisher[T], options ...Option) millrace.Publisher[T] {
	return RefCount(publish("Share", src, options), 1, 0)
}

// oneValue is the hub of a Mono. The history is for a subscriber that joins
// between the value and the end.
var oneValue = hub.Config{Buffer: 1, History: 1}

// ShareOne is [Share] for a source of at most one element.
func ShareOne[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return RefCount(newConnectable("Share", src, oneValue, nil), 1, 0)
}

// ShareOnce runs src, which has at most one element, for its first subscriber, and gives
// every subscriber that result.
func ShareOnce[T any](src millrace.Publisher[T]) millrace.Publisher[T] {
	return AutoConnect(newConnectable("ShareOnce", src, oneValue, nil), 1)
}

// PublishWith runs, for each subscriber, the stream that fn makes of a shared src.
// It takes [Prefetch].
func PublishWith[T, R any](src millrace.Publisher[T], fn func(millrace.Publisher[T]) millrace.Publisher[R], options ...Option) millrace.Publisher[R] {
	s, err := rule.Configure(fault.Check("PublishWith").Given("fn", fn != nil), hopPrefetch, options, "Prefetch")
	if err != nil {
		return Error[R](err)
	}
	plan, config := stream.PlanOf(src), hub.Config{Buffer: s.Prefetch}
	if plan.Is(meta.Single) {
		config = oneValue
	}
	return stages.Lazy(meta.Stage{Name: "PublishWith", Others: []meta.Node{plan}}, func(*scope.Scope) (*stream.Plan[R], error) {
		shared := hub.NewShared(plan, config)
		return connecting(shared, stream.PlanOf(fn(shared.Plan("Publish", hub.Terms{Keep: true})))), nil
	})
}

// connecting returns result, which connects shared once it has started, and
// disconnects it when it ends.
func connecting[T, R any](shared *hub.Shared[T], result *stream.Plan[R]) *stream.Plan[R] {
	return stream.Wire(meta.Stage{Name: "Connect", Upstream: result}, func(sc *scope.Scope, down stream.Receiver[R]) stream.Subscription {
		c := &connector[T]{connection: shared.Pending(), scope: sc, down: down.Ender}
		c.Subscription = result.Attach(sc, stream.Receiver[R]{Next: down.Next, Ender: c})
		return c
	})
}

type connector[T any] struct {
	stream.Subscription
	connection *hub.Connection[T]
	scope      *scope.Scope
	down       scope.Ender
	started    atomic.Bool
}

func (c *connector[T]) Request(n int64) {
	if !c.started.Swap(true) {
		defer c.connection.StartFor(c.scope)
	}
	c.Subscription.Request(n)
}

func (c *connector[T]) End(outcome error) {
	c.connection.StopFor(c.scope)
	c.down.End(outcome)
}
