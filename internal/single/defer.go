package single

import (
	"cmp"
	"context"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Factory makes the Node of one run, and may change the Scope that it runs in.
type Factory[T any] interface {
	Make(sc *scope.Scope, src *Node[T]) (*Node[T], *scope.Scope)
}

// Lazy returns the Node that runs what factory makes. Src is nil for a source.
func Lazy[T any, F Factory[T]](name string, src *Node[T], factory F) *Node[T] {
	l := &deferred[T, F]{name: name, src: src, factory: factory}
	if src == nil {
		return l.node.Init(l, meta.Facts{Traits: meta.Blocking | meta.Opaque})
	}
	return l.node.Init(l, src.Facts().Below(meta.Calls))
}

type deferred[T any, F Factory[T]] struct {
	Detailed
	node    Node[T]
	name    string
	src     *Node[T]
	factory F
	frame   frame[T]
}

func (l *deferred[T, F]) Stage() meta.Stage {
	if known, ok := any(l.factory).(interface{ other() meta.Node }); ok {
		return meta.Stage{Name: l.name, Others: []meta.Node{known.other()}}
	}
	if l.src == nil {
		return meta.Stage{Name: l.name}
	}
	return meta.Stage{Name: l.name, Upstream: l.src}
}

func (l *deferred[T, F]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if !l.node.Claim() {
		l = &deferred[T, F]{src: l.src, factory: l.factory}
	}
	l.frame = frame[T]{sc, k}
	return l
}

func (l *deferred[T, F]) Run(Worker) Step {
	if sc := l.frame.sc; sc.Ended() {
		return l.frame.fail(sc.Interruption())
	}
	next, sc := l.factory.Make(l.frame.sc, l.src)
	return next.Start(sc, l.frame.takeCont())
}

func (l *deferred[T, F]) Fail(err error) Step { return l.frame.fail(err) }

// Create is the Factory of Defer.
type Create[T any, M Mono[T]] func(context.Context) M

// Make implements Factory.
func (fn Create[T, M]) Make(sc *scope.Scope, _ *Node[T]) (*Node[T], *scope.Scope) {
	return nodeOf[T](fn(sc)), sc
}

// First is the Factory of DoFirst.
type First[T any] func()

// Make implements Factory.
func (fn First[T]) Make(sc *scope.Scope, src *Node[T]) (*Node[T], *scope.Scope) {
	fn()
	return src, sc
}

// OnSubscribe is the Factory of DoOnSubscribe.
type OnSubscribe[T any] func(context.Context)

// Make implements Factory.
func (fn OnSubscribe[T]) Make(sc *scope.Scope, src *Node[T]) (*Node[T], *scope.Scope) {
	fn(sc)
	return src, sc
}

// Transformer is the Factory of TransformDeferred.
type Transformer[T, R any, S Mono[T], M Mono[R]] struct {
	Source S
	Fn     func(context.Context, S) M
}

// Make implements Factory.
func (t Transformer[T, R, S, M]) Make(sc *scope.Scope, _ *Node[R]) (*Node[R], *scope.Scope) {
	return nodeOf[R](t.Fn(sc, t.Source)), sc
}

func (t Transformer[T, R, S, M]) other() meta.Node { return nodeOf[T](t.Source) }

// Either returns the Node that runs what hit returns or, if that is nil, miss.
func Either[T any](name string, hit func() *Node[T], miss *Node[T]) *Node[T] {
	l := &deferred[T, either[T]]{name: name, factory: either[T]{hit, miss}}
	return l.node.Init(l, meta.Facts{}.With(miss.Facts()))
}

type either[T any] struct {
	hit  func() *Node[T]
	miss *Node[T]
}

func (e either[T]) Make(sc *scope.Scope, _ *Node[T]) (*Node[T], *scope.Scope) {
	return cmp.Or(e.hit(), e.miss), sc
}

func (e either[T]) other() meta.Node { return e.miss }
