package mono

import "github.com/millrace-go/millrace/operators"

// OnErrorMap fails with fn of the error. A nil result is
// millrace.ErrInvalidArgument, joined with the error.
func (m Mono[T]) OnErrorMap[_ lazy](fn func(error) error) Mono[T] {
	return wrap(operators.OnErrorMap(m.plan(), fn))
}

// OnErrorComplete completes in place of an error that matches one of targets, by
// errors.Is, or of any error if none is given.
func (m Mono[T]) OnErrorComplete[_ lazy](targets ...error) Mono[T] {
	return wrap(operators.OnErrorComplete(m.plan(), targets...))
}
