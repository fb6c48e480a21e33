package flux

import "github.com/millrace-go/millrace/operators"

// OnErrorMap fails with fn of the error. A nil result is
// millrace.ErrInvalidArgument, joined with the error.
func (f Flux[T]) OnErrorMap[_ lazy](fn func(error) error) Flux[T] {
	return From(operators.OnErrorMap(f, fn))
}

// OnErrorComplete completes in place of an error that matches one of targets, by
// errors.Is, or of any error if none is given.
func (f Flux[T]) OnErrorComplete[_ lazy](targets ...error) Flux[T] {
	return From(operators.OnErrorComplete(f, targets...))
}
