package rule

import (
	"errors"
	"slices"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// Recover is asked before operator goes on after failure. It returns the error to fail
// with after all, or nil. A panic that is absorbed goes to the hook.
func Recover(sc *scope.Scope, operator string, losses *scope.Losses, failure error) error {
	if veto := losses.Veto(operator, failure); veto != nil {
		return veto
	}
	if panicked, ok := errors.AsType[*millrace.PanicError](failure); ok {
		sc.Report(panicked)
	}
	return nil
}

// Matches reports whether err is one of targets. With none, every error matches.
func Matches(err error, targets []error) bool {
	return len(targets) == 0 || slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// MapError returns fn of err, which must be an error too.
func MapError(err error, fn func(error) error) error {
	if mapped := fn(err); mapped != nil {
		return mapped
	}
	return errors.Join(fault.Check("OnErrorMap").Given("the result of fn", false).Err, err)
}

// Attempts is the progress of one subscription under a Policy.
type Attempts interface {
	// Next returns how long to wait before the next attempt, or the error to give up with.
	Next(failure error) (time.Duration, error)
}

// A Policy says whether and when to try again.
type Policy[A Attempts] interface {
	Start() (A, error)
}

// Retry returns how long operator waits before it tries again, or the error to give up with.
func Retry(sc *scope.Scope, operator string, losses *scope.Losses, attempts Attempts, failure error) (time.Duration, error) {
	if errors.Is(failure, millrace.ErrInvalidArgument) {
		return 0, failure
	}
	delay, err := attempts.Next(failure)
	if err != nil {
		return 0, err
	}
	return delay, Recover(sc, operator, losses, failure)
}

// Times is the Policy of so many retries, each at once. It is its own Attempts.
type Times int

// Start implements Policy.
func (n Times) Start() (*Times, error) { return &n, nil }

// Next implements Attempts.
func (n *Times) Next(failure error) (time.Duration, error) {
	if *n == 0 {
		return 0, failure
	}
	*n--
	return 0, nil
}
