package meta

import (
	"cmp"
	"iter"
	"runtime"
	"slices"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
)

// A Mark says something about the stream above it, and is no stage of its own.
type Mark struct {
	Operator string
	Label    string       // of a Name or a Checkpoint
	Tag      *insight.Tag // of a Tag
	Element  *any         // what an inner stream was made of
	Flow     Flow         // if it names one
	callers  [4]uintptr   // of a Checkpoint: an operator, a fluent method or two, and the user
}

// Adapter is the Mark between a Mono's protocol and a Flux's.
var Adapter = new(Mark)

// Name returns the Mark of that operator, or why its argument is bad.
func Name(name string) (Mark, error) {
	return Mark{Operator: "Name", Label: name}, checkText("Name", "name", name)
}

// Tag is [Name] for a Tag.
func Tag(key, value string) (Mark, error) {
	return Mark{Operator: "Tag", Tag: &insight.Tag{Key: key, Value: value}}, checkText("Tag", "key", key)
}

// Checkpoint is [Name] for a Checkpoint, with the line of the user's code that is assembling it.
func Checkpoint(label string) (Mark, error) {
	m := Mark{Operator: "Checkpoint", Label: label}
	runtime.Callers(2, m.callers[:])
	return m, checkText("Checkpoint", "label", label)
}

func checkText(operator, argument, text string) error {
	return fault.Check(operator).That(text != "", argument, "empty", "some text").Err
}

// On returns the Stage of m.
func (m *Mark) On(src Node) (s Stage) {
	m.Describe(&s, src)
	return s
}

// Describe is On for a Node's method of that name.
//
//go:noinline
func (m *Mark) Describe(s *Stage, src Node) { s.Name, s.Upstream, s.Mark = m.Operator, src, m }

// Marks returns the marks at the end of n, the last first.
func Marks(n Node) iter.Seq[*Mark] {
	return func(yield func(*Mark) bool) {
		for stage := StageOf(n); stage.Mark != nil && yield(stage.Mark); {
			stage = StageOf(stage.Upstream)
		}
	}
}

// Unmarked returns the stage that the marks at the end of n, which may be nil, are about.
func Unmarked(n Node) Node {
	for n != nil {
		stage := StageOf(n)
		if stage.Mark == nil {
			break
		}
		n = stage.Upstream
	}
	return n
}

// Identify returns the name nearest the end of a chain, with the Mark that gives
// it, and all the chain's tags. Of two with one key, the later wins.
func Identify(last Node) (id insight.Identity, by *Mark) {
	for n := last; n != nil; {
		stage := StageOf(n)
		switch m := stage.Mark; {
		case m == nil:
		case m.Operator == "Name" && by == nil:
			id.Name, by = m.Label, m
		case m.Tag != nil:
			id.Tags = append(id.Tags, *m.Tag)
		}
		n = stage.Upstream
	}
	slices.SortStableFunc(id.Tags, func(a, b insight.Tag) int { return cmp.Compare(a.Key, b.Key) })
	id.Tags = slices.CompactFunc(id.Tags, func(a, b insight.Tag) bool { return a.Key == b.Key })
	return id, by
}

// longestPath bounds the path of an error that leaves a recursive stream.
const longestPath = 32

// AddTo returns failure with m in its path.
func (m *Mark) AddTo(failure error) error {
	placed := millrace.StageError{Err: failure}
	if earlier, ok := failure.(*millrace.StageError); ok { //nolint:errorlint // looking deeper would drop the wrappers between
		placed = *earlier
	}
	if len(placed.Path) < longestPath {
		placed.Path = append(slices.Clip(placed.Path), m.place())
	}
	return &placed
}

func (m *Mark) place() millrace.Place {
	place := millrace.Place{Name: m.Label}
	frames := runtime.CallersFrames(m.callers[:])
	for more := m.callers[0] != 0; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		place.File, place.Line = frame.File, frame.Line
		more = more && strings.HasSuffix(strings.TrimSuffix(frame.Function, "[...]"), ".Checkpoint")
	}
	return place
}

// A Flow is the run of a delivery.Flow, as observers see it.
type Flow interface {
	// Lag returns how many messages are read and not committed.
	Lag() int
	// OnConsumerFailure has count called for each error of the consumer's function.
	OnConsumerFailure(count func())
}
