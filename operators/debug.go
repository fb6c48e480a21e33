package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/observe"
	"github.com/millrace-go/millrace/internal/stream"
)

// Name names src for observers, and adds the name to the path of its error.
func Name[T any](src millrace.Publisher[T], name string) millrace.Publisher[T] {
	if err := checkLabel("Name", "name", name); err != nil {
		return Error[T](err)
	}
	return stream.Marked(stream.PlanOf(src), &meta.Mark{Operator: "Name", Label: name})
}

// Tag gives the pipeline that src is part of an attribute for observers.
func Tag[T any](src millrace.Publisher[T], key, value string) millrace.Publisher[T] {
	if err := checkLabel("Tag", "key", key); err != nil {
		return Error[T](err)
	}
	return stream.Marked(stream.PlanOf(src), &meta.Mark{Operator: "Tag", Tag: &insight.Tag{Key: key, Value: value}})
}

// Checkpoint adds label, with the file and line of this call, to the path of the error of src.
func Checkpoint[T any](src millrace.Publisher[T], label string) millrace.Publisher[T] {
	if err := checkLabel("Checkpoint", "label", label); err != nil {
		return Error[T](err)
	}
	return stream.Marked(stream.PlanOf(src), meta.Checkpoint(label))
}

func checkLabel(operator, argument, label string) error {
	return fault.Check(operator).That(label != "", argument, "empty", "some text").Err
}

// An Explanation describes the stages of a stream. Its String method returns a
// table, Mermaid a flowchart, and Warnings the likely mistakes that both show.
type Explanation = insight.Explanation

// Explain describes the stages of src without running any.
func Explain[T any](src millrace.Publisher[T]) Explanation {
	return observe.Explain(stream.PlanOf(src))
}
