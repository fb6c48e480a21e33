package loop

import (
	"context"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// NewShared returns a Loop that belongs to no subscription.
func NewShared() *Loop {
	lp := new(Loop)
	lp.Adopt(context.Background(), nil, nil)
	return lp
}

// Adopt gives a shared Loop, before it opens an upstream, the context ctx and
// the discard hook of from, if that is given. Once finish has been called and
// the Loop's callbacks have returned, idle is.
func (lp *Loop) Adopt[_ lazy](ctx context.Context, from *scope.Scope, idle func()) (finish func()) {
	root := new(scope.Root)
	root.Init(ctx, scope.Plain, scope.IdleFunc(idle))
	if from != nil {
		root.InheritDiscardHook(from)
	}
	lp.init(&root.Scope, nil, nil)
	return func() {
		defer root.Release()
		lp.scope.Stop(nil)
		root.RunEndHooks(scope.Overrule(ctx, nil))
	}
}

// OpenShared is Open for the source of a shared Loop, which is running already: the
// Inlet must delay errors before the source can start. It requests nothing.
func (lp *Loop) OpenShared[T any](src *stream.Plan[T]) *Inlet[T] {
	in := NewInlet[T](lp)
	in.DelayError, in.scope = true, lp.inner.Child(scope.Stoppable)
	in.connect(src, in.scope, false)
	in.begin(0)
	return in
}

// NewBelow returns a Loop with no outlet, for a stage that routes to several. It
// runs where the chain promises the stage below main to run, until it is closed.
func NewBelow(sc *scope.Scope, main meta.Node) *Loop {
	lp := new(Loop)
	lp.init(sc, main, sc.SchedulerBelow(main.Facts()))
	return lp
}
