package single

import (
	"cmp"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

// A continuation decides how a Mono goes on once its upstream has ended: with a further
// Node or, if that is nil, with the value or the error that it returns.
type continuation[T, R any] interface {
	after(sc *scope.Scope, v T, err error) (*Node[R], R, error)
}

// A kind is what is known of one operator that is built on bind.
type kind struct {
	name     string
	on       outcomes // those that it acts on
	switches bool     // it may go on with a further Node
	recovers bool
	internal bool // it is only part of how another stage is built
	eager    bool // it has no use for the value, so the upstream waits for no demand
}

// flattens reports whether it goes on with a Node that it makes of the value.
func (k *kind) flattens() bool { return k.switches && k.on == onValue }

type outcomes uint8

const (
	onValue outcomes = 1 << iota
	onEmpty
	onError
)

func outcomeOf(err error) outcomes {
	switch {
	case err == nil:
		return onValue
	case IsEmpty(err):
		return onEmpty
	}
	return onError
}

type bind[T, R any, F continuation[T, R]] struct {
	Detailed
	node Node[R]
	kind *kind
	src  *Node[T]
	fn   F

	frame  frame[R]
	input  result[T]
	losses *scope.Losses
}

func newBind[T, R any, F continuation[T, R]](kind *kind, src *Node[T], fn F) *Node[R] {
	return allocBind[T, R](kind, src, fn).init()
}

func (b *bind[T, R, F]) init[_ lazy]() *Node[R] {
	facts := b.src.Facts().Below(meta.ThroughRelays)
	if b.kind.switches {
		facts.Traits = facts.Traits&^(meta.Inline|meta.Patient|meta.Streams) | meta.Opaque
	}
	return b.node.Init(b, facts)
}

func allocBind[T, R any, F continuation[T, R]](kind *kind, src *Node[T], fn F) *bind[T, R, F] {
	b, losses := allocWith[bind[T, R, F], scope.Losses](kind.recovers && src.Facts().MayLose())
	b.kind, b.src, b.fn, b.losses = kind, src, fn, losses
	return b
}

func (b *bind[T, R, F]) Stage() meta.Stage {
	stage := meta.Stage{Name: b.kind.name, Upstream: b.src, Internal: b.kind.internal}
	if known, ok := any(b.fn).(interface{ other() meta.Node }); ok {
		stage.Others = []meta.Node{known.other()}
	} else if b.kind.flattens() {
		stage.Concurrency = 1
	}
	return stage
}

func (b *bind[T, R, F]) Begin(sc *scope.Scope, k Cont[R]) Step {
	if !b.node.Claim() {
		b = allocBind[T, R](b.kind, b.src, b.fn)
	}
	b.frame = frame[R]{sc, k}
	if b.kind.eager {
		sc = sc.WithDemand(nil)
	}
	if b.losses != nil {
		sc = b.losses.Track(sc)
	}
	return b.src.Start(sc, b)
}

func (b *bind[T, R, F]) Resume(v T, err error) Step {
	b.input = result[T]{v, err}
	return b
}

func (b *bind[T, R, F]) Run(Worker) Step {
	sc, inputErr := b.frame.sc, b.input.err
	acts := outcomeOf(inputErr)&b.kind.on != 0
	if acts && sc.Ended() {
		return b.frame.fail(b.input.replace(sc, sc.Interruption()))
	}
	if !acts && inputErr != nil {
		return b.frame.fail(inputErr)
	}
	next, v, err := b.fn.after(sc, b.input.v, inputErr)
	b.input = result[T]{err: NoValue}
	if acts && b.kind.recovers && (next != nil || outcomeOf(err) != onError) {
		if veto := rule.Recover(sc, b.kind.name, b.losses, inputErr); veto != nil {
			return b.frame.fail(veto)
		}
	}
	if next == nil && (err != nil || sc.AwaitedDemand() == nil) {
		return b.frame.finish(v, err)
	}
	if next == nil {
		next = Just(v)
	}
	return follow(sc, b.src.Facts(), b.kind.flattens(), inputErr, next).Start(scopeAfter(sc, b.src.Facts()), b.frame.takeCont())
}

func (b *bind[T, R, F]) Fail(err error) Step {
	if v := b.input.v; b.input.err == nil {
		b.input = result[T]{err: NoValue}
		b.frame.sc.DiscardAs(v, millrace.DiscardFailed)
	}
	return b.frame.fail(b.input.replace(b.frame.sc, err))
}

func (b *bind[T, R, F]) restarts() bool {
	return b.kind.switches && outcomeOf(b.input.err)&b.kind.on != 0
}

// Inner returns next, which was made of an element of a stream with the given facts, so
// that it ends on the scheduler that the chain promises.
func Inner[R any](sc *scope.Scope, outer meta.Facts, next *Node[R]) *Node[R] {
	return follow(sc, outer, true, nil, next)
}

// follow returns next so that it starts and ends on the schedulers that the chain
// promises after an upstream with the given facts, which has ended with err. What
// follows a timeout does not wait for a PublishOn: its scheduler may be what is stuck.
func follow[R any](sc *scope.Scope, upstream meta.Facts, fromValue bool, err error, next *Node[R]) *Node[R] {
	pinned := upstream.Is(meta.Pinned)
	if sc.Scheduler() == nil && !pinned {
		return next
	}
	if t := sc.Scheduler(); t != nil && !fromValue && !upstream.Is(meta.Inline) && !next.Is(meta.Detached) && !next.Is(meta.Constant) {
		next = SubscribeOn(next, t)
	}
	staysPut := next.Is(meta.Inline) && sc.AwaitedDemand() == nil
	if staysPut || !pinned && !fromValue || errors.Is(err, millrace.ErrTimeout) {
		return next
	}
	return publishOn(next, sc.SchedulerBelow(upstream), true)
}

// scopeAfter returns sc for a Node that starts when an upstream with the given facts has ended.
func scopeAfter(sc *scope.Scope, upstream meta.Facts) *scope.Scope {
	if sc.AwaitedDemand() == nil || upstream.Traits&(meta.Detached|meta.Pinned) == 0 {
		return sc
	}
	return sc.WithDemandOn(cmp.Or(sc.Resolve(upstream.Scheduler), pool.Goroutines))
}
