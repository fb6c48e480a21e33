package millrace

import (
	"context"
	"errors"
	"fmt"
)

// The errors that streams end with. They arrive wrapped in the name of the
// operator and its figures, so match them with [errors.Is].
var (
	// ErrEmpty means that a value was needed and the stream had none.
	ErrEmpty = errors.New("millrace: no value")
	// ErrTimeout means that the limit of a Timeout ran out. It also matches
	// context.DeadlineExceeded, and is a net.Error whose Timeout method reports true.
	ErrTimeout error = timeoutError{}
	// ErrLost means that a retry, a fallback, a hedge or a drain would have hidden
	// the loss of elements that their source cannot send again.
	ErrLost = errors.New("millrace: elements lost")
	// ErrInDoubt comes beside a timeout, the end of a context or a failed release. It means that a
	// UsingWhen had begun its commit, so the work may have taken effect. It is never retried.
	ErrInDoubt = errors.New("millrace: a commit had begun, and may have taken effect")
	// ErrOverflow means that more elements came than there was room for.
	ErrOverflow = errors.New("millrace: overflow")
	// ErrInvalidRequest means that a subscriber requested fewer than one element.
	ErrInvalidRequest = errors.New("millrace: invalid request")
	// ErrInvalidArgument means that a source or an operator was given a bad argument.
	ErrInvalidArgument = errors.New("millrace: invalid argument")
)

type timeoutError struct{}

func (timeoutError) Error() string        { return "millrace: timeout" }
func (timeoutError) Timeout() bool        { return true }
func (timeoutError) Temporary() bool      { return true }
func (timeoutError) Is(target error) bool { return target == context.DeadlineExceeded }

// ErrSkip is what a callback returns to discard its element and let the stream go
// on. A Mono whose function returns it is empty.
var ErrSkip = errors.New("millrace: skip this element")

// PanicError is the error of a stream whose callback panicked or called
// runtime.Goexit.
type PanicError struct {
	Value any    // what was passed to panic
	Stack []byte // the stack of the goroutine at that moment
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("millrace: panic: %v", e.Value)
}

// Format implements [fmt.Formatter]: %+v prints the stack after the message.
func (e *PanicError) Format(f fmt.State, verb rune) {
	if verb == 'v' && f.Flag('+') {
		fmt.Fprintf(f, "%s\n%s", e.Error(), e.Stack)
		return
	}
	fmt.Fprintf(f, fmt.FormatString(f, verb), e.Error())
}

// Unwrap returns Value if it is an error.
func (e *PanicError) Unwrap() error {
	err, _ := e.Value.(error)
	return err
}
