package flux

import "github.com/millrace-go/millrace/operators"

// Name names the stream so far. The last Name in a chain names the whole
// pipeline, which is what package inspect and OpenTelemetry report on; an earlier
// one labels the stage above it. An error that passes becomes a
// *millrace.StageError with the name in its path, and still matches errors.Is.
// It costs nothing for an element.
func (f Flux[T]) Name[_ lazy](name string) Flux[T] { return From(operators.Name(f, name)) }

// Tag gives the named pipeline an attribute, for its metrics, its spans and the
// live page. Each set of tags is tracked apart, so keep the values few. Of two
// with one key, the later wins.
func (f Flux[T]) Tag[_ lazy](key, value string) Flux[T] { return From(operators.Tag(f, key, value)) }

// Checkpoint adds label, with the file and line of this call, to the path of an
// error that passes: see [Flux.Name]. It labels the stage above it, but names no
// pipeline. It reads the call stack once, when it is assembled.
func (f Flux[T]) Checkpoint[_ lazy](label string) Flux[T] {
	return From(operators.Checkpoint(f, label))
}

// An Explanation describes the stages of a stream: as a table with
// [operators.Explanation.String], or as a flowchart with [operators.Explanation.Mermaid].
// [operators.Explanation.Warnings] lists the likely mistakes.
type Explanation = operators.Explanation

// Explain describes the stages without running any: where each runs, its
// concurrency, what it can hold, and the total. It warns of a SubscribeOn outside
// a FlatMap, and of a concurrency above a scheduler's cap. Inner streams come
// from a callback, so only the live page of package inspect shows them.
func (f Flux[T]) Explain[_ lazy]() Explanation { return operators.Explain(f) }
