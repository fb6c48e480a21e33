package engine

import "context"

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
		defer r.work.release()
		r.sayFarewell(r.conclude(nil))
	}
}

type idleFunc func()

func (f idleFunc) idle() {
	if f != nil {
		f()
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

// NewCoreBelow returns a Core with no outlet, for a stage that routes to several. It
// runs where the chain promises the stage below main to run, until it is closed.
func NewCoreBelow(scope *Scope, main Node) *Core {
	c := new(Core)
	c.init(scope, main, main.facts().homeIn(scope))
	return c
}
