package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/stream"
)

// Name names src for observers, and adds the name to the path of its error.
func Name[T any](src millrace.Publisher[T], name string) millrace.Publisher[T] {
	mark, err := meta.Name(name)
	return marked(src, &mark, err)
}

// Tag gives the pipeline that src is part of an attribute for observers.
func Tag[T any](src millrace.Publisher[T], key, value string) millrace.Publisher[T] {
	mark, err := meta.Tag(key, value)
	return marked(src, &mark, err)
}

// Checkpoint adds label, with the file and line of this call, to the path of the error of src.
func Checkpoint[T any](src millrace.Publisher[T], label string) millrace.Publisher[T] {
	mark, err := meta.Checkpoint(label)
	return marked(src, &mark, err)
}

func marked[T any](src millrace.Publisher[T], mark *meta.Mark, err error) millrace.Publisher[T] {
	if err != nil {
		return Error[T](err)
	}
	return stream.Marked(stream.PlanOf(src), mark)
}

// An Explanation describes the stages of a stream that is not running.
type Explanation struct{ stages insight.Explanation }

// String returns a table of the stages, sources first. Below it stand the number of
// elements that they can hold in all, and any warnings.
func (e Explanation) String() string { return e.stages.String() }

// Mermaid returns the stages as a Mermaid flowchart, coloured by scheduler.
func (e Explanation) Mermaid() string { return e.stages.Mermaid() }

// Warnings returns the likely mistakes in the chain. A test can check that there are none.
func (e Explanation) Warnings() []string { return e.stages.Warnings() }

// Explain describes the stages of src without running any.
func Explain[T any](src millrace.Publisher[T]) Explanation {
	return Explanation{observe.Explain(stream.PlanOf(src))}
}
