package mono

import "github.com/millrace-go/millrace/internal/single"

// OnErrorMap fails with fn of the error. A nil result is
// millrace.ErrInvalidArgument, joined with the error.
func (m Mono[T]) OnErrorMap[_ lazy](fn func(error) error) Mono[T] {
	if fn == nil {
		return missing[T]("OnErrorMap", "fn")
	}
	return of(single.OnErrorMap(m.node(), fn))
}

// OnErrorComplete completes in place of an error that matches one of targets, by
// errors.Is, or of any error if none is given.
func (m Mono[T]) OnErrorComplete[_ lazy](targets ...error) Mono[T] {
	return of(single.OnErrorComplete(m.node(), targets))
}
