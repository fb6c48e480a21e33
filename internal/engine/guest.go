package engine

import (
	"cmp"
	"context"
	"math"

	"github.com/millrace-go/millrace/internal/pool"
)

// A Guest is an Outlet for a downstream that comes to a Core from outside: from
// another subscription, or from any goroutine.
type Guest[T any] struct {
	Outlet[T]
	// Aloof keeps the Core from running within Request and Cancel, where the
	// caller could be kept serving the other guests for ever.
	Aloof bool

	listen func(T)
}

// A listener is the Ender of a Sink with unbounded demand whose Next only calls
// listen. It is given only to a Hosted plan, so no stage can come between.
type listener[T any] struct {
	Ender
	listen func(T)
}

// Listener returns the user's own callback, which spares a call for each element,
// or nil. Unless g is Cancelled, it may be called in place of Wanted and Emit.
func (g *Guest[T]) Listener[_ lazy]() func(T) { return g.listen }

// Visit makes g a downstream of c. Any goroutine may call it. OnSignal is called
// behind the gate after each Request and Cancel, even if c has closed.
func (g *Guest[T]) Visit(c *Core, down Sink[T], onSignal func()) {
	g.init(c, down)
	g.OnSignal = onSignal
	if l, ok := down.Ender.(*listener[T]); ok {
		g.listen = l.listen
	}
}

// Request implements Subscription.
func (g *Guest[T]) Request(n int64) {
	g.demand.add(n)
	g.knock()
}

// Cancel implements Subscription.
func (g *Guest[T]) Cancel() {
	if !g.cancelled.Swap(true) {
		g.knock()
	}
}

func (g *Guest[T]) knock() {
	switch {
	case !g.signal.raise():
	case g.Aloof:
		g.core.postAside(&g.signal.event)
	default:
		g.core.postFromAfar(&g.signal.event)
	}
}

// Dismiss stops the elements, and returns the downstream for the caller to end.
// End would wait until the Core has left its gate, which a busy one may never do.
func (g *Guest[T]) Dismiss() Ender {
	down := g.exit.down
	g.ended, g.next, g.exit.down = true, nil, nil
	return down
}

// Dismissed reports whether Dismiss has been called.
func (g *Guest[T]) Dismissed() bool { return g.ended }

// PostAside is Post that never runs the Core, which must have no home, on the caller.
func (c *Core) PostAside[_ lazy](fn func()) { c.postAside(&event{handler: handlerFunc(fn)}) }

func (c *Core) postAside[_ lazy](e *event) {
	if c.gate.post(e) {
		go func() {
			pool.GrowStack()
			c.drain()
		}()
	}
}

// NewSharedCore returns a Core that belongs to no subscription.
func NewSharedCore() *Core {
	c := new(Core)
	c.Adopt(context.Background(), nil, nil)
	return c
}

// Adopt gives a shared Core, before it opens an upstream, the context ctx and
// the discard hook of from, if that is given. Once finish has been called and
// the Core's callbacks have returned, idle is.
func (c *Core) Adopt[_ lazy](ctx context.Context, from *Scope, idle func()) (finish func()) {
	r := new(root)
	r.init(ctx, false, idleFunc(idle))
	if from != nil {
		r.scope.hooks = r.scope.hooks.with(func(h *hooks) { h.discard = from.hooks.discard })
	}
	c.init(&r.scope, nil, nil)
	return func() {
		_ = r.conclude(nil) // there is no consumer to tell
		r.work.release()
	}
}

// OpenShared is Open for the source of a shared Core, which is running already: the
// Inlet must delay errors before the source can start. It requests nothing.
func (c *Core) OpenShared[T any](src *Plan[T]) *Inlet[T] {
	in := NewInlet[T](c)
	in.DelayError, in.scope = true, c.inner.child(true)
	in.connect(src, in.scope, false)
	in.begin(0)
	return in
}

type idleFunc func()

func (f idleFunc) idle() {
	if f != nil {
		f()
	}
}

// Apart returns src with no work left in its Request: that goes to the home of
// scope, if there is one, or else to a goroutine. Scope may be nil.
func Apart[T any](src *Plan[T], scope *Scope) *Plan[T] {
	if src.Is(Detached) || src.hasNoCallbacks() {
		return src
	}
	if scope != nil && scope.home != nil {
		return SubscribeOn(src, scope.home)
	}
	return Detach(src)
}

// Hosted returns the Plan of a stream that a Core elsewhere drives, with its
// signals moved to where the chain promises them. Failing such a promise, an
// isolated one gets a goroutine, so that its callbacks cannot hold up that Core.
// The first Request reaches the host in place, so it misses nothing that follows.
func Hosted[T any](stage Stage, isolated bool, wire func(scope *Scope, down Sink[T]) Subscription) *Plan[T] {
	p := &hostedPlan[T]{custom[T]{stage: stage, wire: wire}, isolated}
	p.plan.op, p.plan.known = p, stage.derive(0)
	return &p.plan
}

// A hostedPlan is no closure, because every group and window has one.
type hostedPlan[T any] struct {
	custom[T]
	isolated bool
}

func (p *hostedPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	home := p.stage.derive(0).homeIn(scope)
	if p.isolated {
		home = cmp.Or(home, ownGoroutine)
	}
	if home == nil {
		return p.wire(scope, down)
	}
	h := new(hosted)
	h.Subscription = attachAt(home, scope, Wire(Stage{Name: p.stage.Name}, func(inner *Scope, down Sink[T]) Subscription {
		inner = inner.child(false)
		inner.parent = scope // the boundary's context ends with this stream, and a router outlives that
		h.host = p.wire(inner, down)
		return h.host
	}), down)
	return h
}

type hosted struct {
	Subscription
	host  Subscription
	begun once
}

func (h *hosted) Request(n int64) {
	if h.begun.claim() {
		h.host.Request(0)
	}
	h.Subscription.Request(n)
}

// Spool returns the Plan that takes all that src has at once, and sends it from a
// goroutine. The caller must bound what src sends.
func Spool[T any](src *Plan[T]) *Plan[T] { return PublishOn(src, ownGoroutine, math.MaxInt) }

// Flattens reports whether the stage down, which has started, takes up each stream
// that it is sent at once, as FlatMap and ConcatMap do.
func Flattens(down Ender) bool {
	if port, ok := down.(*portEnding); ok {
		return port.prefetch == 0 && port.core.main != nil
	}
	return NeverWaits(down)
}

// NeverWaits reports whether the stage down only queues or subscribes to the streams that it is sent.
func NeverWaits(down Ender) bool {
	switch down.(type) {
	case *portEnding, *chainOuter:
		return true
	}
	return false
}

// NewCoreBelow returns a Core with no outlet, for a stage that routes to several. It
// runs where the chain promises the stage below main to run, until it is closed.
func NewCoreBelow(scope *Scope, main Node) *Core {
	c := new(Core)
	c.init(scope, main, main.facts().homeIn(scope))
	return c
}
