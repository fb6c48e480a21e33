package mono

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/operators"
)

// Name names the Mono so far. The last Name in a chain names the whole pipeline,
// which is what package inspect and OpenTelemetry report on; an earlier one, or
// one in an inner stream, labels the stage above it. An error that passes becomes
// a *millrace.StageError with the name in its path, and still matches errors.Is.
func (m Mono[T]) Name[_ lazy](name string) Mono[T] { return m.marked(meta.Name(name)) }

// Tag gives the named pipeline an attribute, for its metrics, its spans and the
// live page. Each set of tags is tracked apart, so keep the values few.
func (m Mono[T]) Tag[_ lazy](key, value string) Mono[T] { return m.marked(meta.Tag(key, value)) }

// Checkpoint adds label, with the file and line of this call, to the path of an
// error that passes: see [Mono.Name]. It reads the call stack once, when it is assembled.
func (m Mono[T]) Checkpoint[_ lazy](label string) Mono[T] { return m.marked(meta.Checkpoint(label)) }

func (m Mono[T]) marked[_ lazy](mark meta.Mark, err error) Mono[T] {
	if err != nil {
		return Error[T](err)
	}
	return of(single.Marked(m.node(), mark))
}

// An Explanation describes the stages of a stream: as a table with
// [operators.Explanation.String], or as a flowchart with [operators.Explanation.Mermaid].
// [operators.Explanation.Warnings] lists the likely mistakes.
type Explanation = operators.Explanation

// Explain describes the stages without running any, as a table or a Mermaid
// flowchart: where each runs and what it can hold.
func (m Mono[T]) Explain[_ lazy]() Explanation { return operators.Explain(m.plan()) }
