package rule

import (
	"context"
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
	ReportPanic(sc, failure)
	return nil
}

// ReportPanic hands the hook the panic, if any, within a failure that is absorbed.
func ReportPanic(sc *scope.Scope, failure error) {
	if panicked, ok := errors.AsType[*millrace.PanicError](failure); ok {
		sc.Report(panicked)
	}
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

// Attempts is a pointer to A, the progress of one subscription under a policy P, which
// says whether and when to try again. A stage holds its A with no allocation.
type Attempts[A, P any] interface {
	*A
	// Reset notes that a first attempt begins.
	Reset(policy P) error
	// Delivered notes that a Flux has sent an element.
	Delivered()
	Decider
}

// A Decider is asked after each failure.
type Decider interface {
	// NextContext returns how long to wait before the next attempt, or the error to give up with.
	NextContext(ctx context.Context, failure error) (time.Duration, error)
}

// IsFinal reports whether another attempt after failure would be useless, or could commit twice.
func IsFinal(failure error) bool {
	return errors.Is(failure, millrace.ErrInvalidArgument) || errors.Is(failure, millrace.ErrSkip) || errors.Is(failure, millrace.ErrInDoubt)
}

// Retry returns how long operator waits before it tries again, or the error to give up with.
func Retry(sc *scope.Scope, operator string, losses *scope.Losses, attempts Decider, failure error) (time.Duration, error) {
	if IsFinal(failure) {
		return 0, failure
	}
	delay, err := attempts.NextContext(sc, failure)
	if err != nil {
		return 0, err
	}
	return delay, Recover(sc, operator, losses, failure)
}

// Interrupted returns the outcome of a retry that was stopped while it waited. If a user's
// context has ended, that is its cause and last, the failure that it waited after.
func Interrupted(sc *scope.Scope, outcome, last error) error {
	if last == nil || scope.IsFailedRelease(last) || !sc.Echoes(outcome) {
		return outcome
	}
	if cause := sc.WhyCancelled(); scope.IsFailure(cause) {
		return errors.Join(cause, last)
	}
	return outcome
}

// Times is the policy of so many retries, each at once. It is its own [Attempts].
type Times int

// Reset implements Attempts.
func (n *Times) Reset(policy Times) error {
	*n = policy
	return nil
}

// Delivered implements Attempts.
func (*Times) Delivered() {}

// NextContext implements Attempts.
func (n *Times) NextContext(_ context.Context, failure error) (time.Duration, error) {
	if *n == 0 {
		return 0, failure
	}
	*n--
	return 0, nil
}
