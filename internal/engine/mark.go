package engine

import (
	"cmp"
	"runtime"
	"slices"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
)

// A mark says something about the stream above it, and is no stage of its own.
type mark struct {
	src      Node
	operator string
	label    string       // of a Name or a Checkpoint
	callers  []uintptr    // of a Checkpoint
	tag      *insight.Tag // of a Tag
	element  *any         // what an inner stream was made of
}

type markPlan[T any] struct {
	plan  Plan[T]
	above *Plan[T]
	note  mark
}

//go:noinline
func marked[T any](src *Plan[T], note mark) *Plan[T] {
	p := &markPlan[T]{above: src, note: note}
	p.plan.op, p.note.src = p, src
	return p.plan.like(src)
}

// Name returns src with a name for observers and for the path of its errors.
func Name[T any](src *Plan[T], name string) *Plan[T] {
	return marked(src, mark{operator: "Name", label: name})
}

// Tag returns src with an attribute for observers.
func Tag[T any](src *Plan[T], key, value string) *Plan[T] {
	return marked(src, mark{operator: "Tag", tag: &insight.Tag{Key: key, Value: value}})
}

// Checkpoint returns src with label, and the line of the user's code that is
// assembling it, in the path of its errors.
func Checkpoint[T any](src *Plan[T], label string) *Plan[T] {
	callers := make([]uintptr, 4) // an operator, a fluent method or two, and the user
	return marked(src, mark{operator: "Checkpoint", label: label, callers: callers[:runtime.Callers(2, callers)]})
}

func (p *markPlan[T]) describe() Stage { return Stage{Name: p.note.operator, Upstream: p.above} }

func (p *markPlan[T]) attach(scope *Scope, down Sink[T]) Subscription {
	if p.note.label != "" {
		down.Ender = &signpost{&p.note, scope, down.Ender}
	}
	return p.above.Attach(scope, down)
}

func (p *markPlan[T]) mark() *mark { return &p.note }

// mark does not name markPlan[T], which would then be compiled for every element type.
func (p *Plan[T]) mark() *mark { return markOf(p.op) }

// markOf returns nil for a Node, or its operator, that is a stage.
//
//go:noinline
func markOf(n any) *mark {
	if plan, ok := n.(interface{ mark() *mark }); ok {
		return plan.mark()
	}
	return nil
}

// unmarked returns the stage that the marks at the end of n are about.
func unmarked(n Node) Node {
	for m := markOf(n); m != nil; m = markOf(n) {
		n = m.src
	}
	return n
}

// identify returns the name nearest the end of a chain, with the mark that gives
// it, and all the chain's tags. Of two with one key, the later wins.
func identify(last Node) (id insight.Identity, by *mark) {
	for n := last; n != nil; n = n.Stage().Upstream {
		switch m := markOf(n); {
		case m == nil:
		case m.operator == "Name" && by == nil:
			id.Name, by = m.label, m
		case m.tag != nil:
			id.Tags = append(id.Tags, *m.tag)
		}
	}
	slices.SortStableFunc(id.Tags, func(a, b insight.Tag) int { return cmp.Compare(a.Key, b.Key) })
	id.Tags = slices.CompactFunc(id.Tags, func(a, b insight.Tag) bool { return a.Key == b.Key })
	return id, by
}

// longestPath bounds the path of an error that leaves a recursive stream.
const longestPath = 32

// A signpost adds its mark to the path of a failure.
type signpost struct {
	mark  *mark
	scope *Scope
	down  Ender
}

func (s *signpost) End(outcome error) {
	if IsFailure(outcome) && !echoes(s.scope, outcome) {
		placed := millrace.StageError{Err: outcome}
		if earlier, ok := outcome.(*millrace.StageError); ok { //nolint:errorlint // looking deeper would drop the wrappers between
			placed = *earlier
		}
		if len(placed.Path) < longestPath {
			placed.Path = append(slices.Clip(placed.Path), s.mark.place())
		}
		outcome = &placed
	}
	s.down.End(outcome)
}

func (m *mark) place() millrace.Place {
	place := millrace.Place{Name: m.label}
	frames := runtime.CallersFrames(m.callers)
	for more := len(m.callers) > 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		place.File, place.Line = frame.File, frame.Line
		more = more && strings.HasSuffix(strings.TrimSuffix(frame.Function, "[...]"), ".Checkpoint")
	}
	return place
}
