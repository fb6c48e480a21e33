package single

import (
	"slices"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Combiner makes one value of up to four. Those of the arms that a zip lacks are zero.
type Combiner[A, B, C, D, R any] interface {
	Combine(a A, b B, c C, d D) R
}

// None is the type of an arm that a zip lacks.
type None = struct{}

// Pair is the Combiner of two values.
type Pair[A, B, R any] func(A, B) R

// Combine implements Combiner.
func (fn Pair[A, B, R]) Combine(a A, b B, _, _ None) R { return fn(a, b) }

// Triple is the Combiner of three values.
type Triple[A, B, C, R any] func(A, B, C) R

// Combine implements Combiner.
func (fn Triple[A, B, C, R]) Combine(a A, b B, c C, _ None) R { return fn(a, b, c) }

// Quadruple is the Combiner of four values.
type Quadruple[A, B, C, D, R any] func(A, B, C, D) R

// Combine implements Combiner.
func (fn Quadruple[A, B, C, D, R]) Combine(a A, b B, c C, d D) R { return fn(a, b, c, d) }

// A ZipKind says how a zip appears in a chain, and what it does with errors.
type ZipKind struct {
	Name        string
	OfUpstream  bool // the first arm is the stream that it is applied to
	DelayErrors bool
	onlyEnds    bool // the arms' values are no elements: they wait for no demand, and are not discarded
}

func (k ZipKind) stage(arms []meta.Node) meta.Stage {
	stage := meta.Stage{Name: k.Name, Others: arms, Concurrency: len(arms), Buffer: len(arms)}
	if k.OfUpstream {
		stage.Upstream, stage.Others = arms[0], arms[1:]
	}
	return stage
}

// facts is folded over the arms. The zip is Inline if all are, and Calls if any does.
func (k ZipKind) facts(first meta.Facts, others ...meta.Facts) meta.Facts {
	facts := first.Below(meta.Inline | meta.Calls)
	if !k.OfUpstream {
		facts.Scheduler, facts.Traits = nil, facts.Traits&^meta.Pinned
	}
	for _, other := range others {
		facts = facts.With(other)
		facts.Traits = facts.Traits&^(meta.Inline&^other.Traits) | other.Traits&meta.Calls
	}
	return facts
}

// Zip returns the Node of fn of the arms' values. C and d may be nil.
func Zip[A, B, C, D, R any, F Combiner[A, B, C, D, R]](kind ZipKind, a *Node[A], b *Node[B], c *Node[C], d *Node[D], fn F) *Node[R] {
	z := &zip[A, B, C, D, R, F]{kind: kind, fn: fn}
	z.a.src, z.b.src, z.c.src, z.d.src = a, b, c, d
	others := append(make([]meta.Facts, 0, 3), b.Facts())
	if c != nil {
		others = append(others, c.Facts())
	}
	if d != nil {
		others = append(others, d.Facts())
	}
	return z.node.Init(z, kind.facts(a.Facts(), others...))
}

type zip[A, B, C, D, R any, F Combiner[A, B, C, D, R]] struct {
	Detailed
	node Node[R]
	kind ZipKind
	fn   F

	k    Cont[R]
	join join
	arms [4]joinArm
	a    arm[A]
	b    arm[B]
	c    arm[C]
	d    arm[D]
}

func (z *zip[A, B, C, D, R, F]) count[_ lazy]() int {
	switch {
	case z.c.src == nil:
		return 2
	case z.d.src == nil:
		return 3
	}
	return 4
}

func (z *zip[A, B, C, D, R, F]) Stage() meta.Stage {
	return z.kind.stage([]meta.Node{z.a.src, z.b.src, z.c.src, z.d.src}[:z.count()])
}

func (z *zip[A, B, C, D, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	facts := z.node.Facts()
	if !z.node.Claim() {
		original := z
		z = &zip[A, B, C, D, R, F]{kind: z.kind, fn: z.fn}
		z.a.src, z.b.src, z.c.src, z.d.src = original.a.src, original.b.src, original.c.src, original.d.src
	}
	z.k, z.join.delayErrors, z.arms = k, z.kind.DelayErrors, [4]joinArm{&z.a, &z.b, &z.c, &z.d}
	return z.join.begin(sc, z, z.arms[:z.count()], facts)
}

func (z *zip[A, B, C, D, R, F]) Run(Worker) Step {
	v, k := z.fn.Combine(z.a.v, z.b.v, z.c.v, z.d.v), z.k
	_, _, _, _, z.k = z.a.take(), z.b.take(), z.c.take(), z.d.take(), nil
	return k.Resume(v, nil)
}

func (z *zip[A, B, C, D, R, F]) Fail(err error) Step {
	z.join.discardAll()
	return z.fail(err)
}

func (z *zip[A, B, C, D, R, F]) fail(err error) Step {
	var none R
	k := z.k
	z.k = nil
	return k.Resume(none, err)
}

// ZipAll returns the Node of the values of at least one source, in order.
func ZipAll[T any, M Mono[T]](kind ZipKind, sources []M) *Node[[]T] {
	z := &zipAll[T, []T, values[T]]{kind: kind, arms: make([]arm[T], len(sources))}
	for i, source := range sources {
		z.arms[i].src = nodeOf[T](source)
	}
	return z.init()
}

// When returns the Node that has a value once each of ends has had one.
func When(kind ZipKind, ends []*Node[None]) *Node[None] {
	if len(ends) == 0 {
		return Just(None{})
	}
	kind.onlyEnds = true
	z := &zipAll[None, None, nothing]{kind: kind, arms: make([]arm[None], len(ends))}
	for i, end := range ends {
		z.arms[i].src = end
	}
	return z.init()
}

// A gatherer takes the values of the arms, and makes one of them.
type gatherer[T, R any] interface{ gather(arms []arm[T]) R }

type values[T any] struct{}

func (values[T]) gather(arms []arm[T]) []T {
	all := make([]T, len(arms))
	for i := range arms {
		all[i] = arms[i].take()
	}
	return all
}

type nothing struct{}

func (nothing) gather([]arm[None]) None { return None{} }

type zipAll[T, R any, G gatherer[T, R]] struct {
	Detailed
	node Node[R]
	kind ZipKind
	arms []arm[T]

	frame frame[R]
	join  join
	room  [4]joinArm
}

func (z *zipAll[T, R, G]) init[_ lazy]() *Node[R] {
	facts := z.arms[0].src.Facts()
	for i := range z.arms {
		facts = z.kind.facts(facts, z.arms[i].src.Facts())
	}
	return z.node.Init(z, facts)
}

func (z *zipAll[T, R, G]) Stage() meta.Stage {
	nodes := make([]meta.Node, len(z.arms))
	for i := range z.arms {
		nodes[i] = z.arms[i].src
	}
	return z.kind.stage(nodes)
}

func (z *zipAll[T, R, G]) Begin(sc *scope.Scope, k Cont[R]) Step {
	facts := z.node.Facts()
	if !z.node.Claim() {
		original := z.arms
		z = &zipAll[T, R, G]{kind: z.kind, arms: make([]arm[T], len(original))}
		for i := range original {
			z.arms[i].src = original[i].src
		}
		z.node.Init(z, facts)
	}
	arms := slices.Grow(z.room[:0], len(z.arms))
	for i := range z.arms {
		arms = append(arms, &z.arms[i])
	}
	z.frame, z.join.delayErrors, z.join.onlyEnds = frame[R]{sc, k}, z.kind.DelayErrors, z.kind.onlyEnds
	if z.kind.onlyEnds {
		sc = sc.WithDemand(nil)
	}
	return z.join.begin(sc, z, arms, facts)
}

func (z *zipAll[T, R, G]) Run(Worker) Step {
	var g G
	v, sc := g.gather(z.arms), z.frame.sc
	if z.kind.onlyEnds && sc.AwaitedDemand() != nil {
		facts := z.node.Facts()
		return follow(sc, facts, false, nil, Just(v)).Start(scopeAfter(sc, facts), z.frame.takeCont())
	}
	return z.frame.finish(v, nil)
}

func (z *zipAll[T, R, G]) Fail(err error) Step {
	z.join.discardAll()
	return z.fail(err)
}

func (z *zipAll[T, R, G]) fail(err error) Step { return z.frame.fail(err) }
