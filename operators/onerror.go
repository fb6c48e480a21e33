package operators

import (
	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// OnErrorMap fails with fn of the error of src.
func OnErrorMap[T any](src millrace.Publisher[T], fn func(error) error) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("OnErrorMap", "fn")
	}
	return stages.Resume("OnErrorMap", stream.PlanOf(src), func(err error) (*stream.Plan[T], error) { return nil, rule.MapError(err, fn) })
}

// OnErrorComplete completes in place of an error that matches one of targets or,
// with none, of any error.
func OnErrorComplete[T any](src millrace.Publisher[T], targets ...error) millrace.Publisher[T] {
	return stages.Resume("OnErrorComplete", stream.PlanOf(src), func(err error) (*stream.Plan[T], error) {
		if rule.Matches(err, targets) {
			return nil, nil
		}
		return nil, err
	})
}
