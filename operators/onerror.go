package operators

import (
	"errors"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/engine"
	"github.com/millrace-go/millrace/internal/fault"
)

// OnErrorMap fails with fn of the error of src.
func OnErrorMap[T any](src millrace.Publisher[T], fn func(error) error) millrace.Publisher[T] {
	if fn == nil {
		return missing[T]("OnErrorMap", "fn")
	}
	return resume("OnErrorMap", src, func(err error) *engine.Plan[T] {
		mapped := fn(err)
		if mapped == nil {
			mapped = errors.Join(fault.Check("OnErrorMap").Given("the result of fn", false).Err, err)
		}
		return engine.Ended[T](mapped)
	})
}

// OnErrorComplete completes in place of an error that matches one of targets or,
// with none, of any error.
func OnErrorComplete[T any](src millrace.Publisher[T], targets ...error) millrace.Publisher[T] {
	return resume("OnErrorComplete", src, func(err error) *engine.Plan[T] {
		if len(targets) == 0 || slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) }) {
			return nil
		}
		return engine.Ended[T](err)
	})
}
