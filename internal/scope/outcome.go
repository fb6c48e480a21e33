package scope

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
)

// ErrCancelled is the outcome of a stream that stopped because it was cancelled.
// It never reaches a subscriber.
var ErrCancelled = fmt.Errorf("millrace: subscription cancelled: %w", context.Canceled)

// ErrDrained is the cause of a Scope whose source was told to stop producing.
var ErrDrained = fmt.Errorf("millrace: the stream is draining: %w", context.Canceled)

// IsFailure reports whether an outcome is neither completion nor cancellation.
func IsFailure(outcome error) bool { return outcome != nil && !fault.IsOnly(outcome, ErrCancelled) }

// An Ender receives the outcome of a stream: nil, an error, or ErrCancelled.
type Ender interface{ End(outcome error) }

// EnderFunc is a function as an Ender.
type EnderFunc func(outcome error)

// End implements Ender.
func (f EnderFunc) End(outcome error) { f(outcome) }

// Draining reports whether s has ended because a drain below it was stopped. An
// element that was already being made is still wanted then.
func (s *Scope) Draining() bool { return errors.Is(s.Interruption(), ErrDrained) }

// Echoes reports whether err says no more than that s has ended.
func (s *Scope) Echoes(err error) bool {
	if !s.Ended() || IsFailedRelease(err) {
		return false
	}
	ctxErr, cause := s.reason()
	return fault.IsOnly(err, context.Canceled, ctxErr, cause)
}

// AsCancelled returns ErrCancelled for an outcome that only echoes the end of s. So
// it makes no difference whether a stage above noticed before Cancel got there.
func (s *Scope) AsCancelled(outcome error) error {
	if outcome != nil && s.Echoes(outcome) {
		return ErrCancelled
	}
	return outcome
}

// Overrule returns the cause of ctx, if that has ended, together with any other error.
func Overrule(ctx context.Context, outcome error) error {
	if ctx.Err() == nil {
		return outcome
	}
	cause := context.Cause(ctx)
	switch {
	case IsFailure(outcome) && errors.Is(outcome, cause):
		return outcome
	case outcome == nil, !IsFailedRelease(outcome) && fault.IsOnly(outcome, context.Canceled, ctx.Err()):
		return cause
	}
	return fmt.Errorf("%w: %w", cause, outcome)
}

// failedRelease is the error of a release, which even a stage that has cancelled must pass on.
type failedRelease struct{ error } //nolint:errname // it only marks another error

func (e failedRelease) Unwrap() error { return e.error }

// FailedRelease marks err so that [Scope.Settle] passes it on.
func FailedRelease(err error) error { return failedRelease{err} }

// IsFailedRelease reports whether err has the mark of [FailedRelease].
func IsFailedRelease(err error) bool {
	_, ok := errors.AsType[failedRelease](err)
	return ok
}

// A releaseCause is a failed release as the cause of a Scope. It matches that error but hides its
// mark, or each stage that ends with the cause would seem to have a failed release of its own.
type releaseCause struct{ error } //nolint:errname // it only stands for another error

func (c *releaseCause) Is(target error) bool { return errors.Is(c.error, target) }

func (c *releaseCause) As(target any) bool {
	_, isMark := target.(*failedRelease)
	return !isMark && errors.As(c.error, target)
}

func isCauseFrom(cause, failure error) bool {
	c, ok := cause.(*releaseCause) //nolint:errorlint // one that is wrapped says more
	return ok && errors.Is(failure, c.error)
}

func asCause(failure error) error {
	if IsFailedRelease(failure) {
		return &releaseCause{failure}
	}
	return failure
}

// Settle returns the outcome of a stage that had decided on verdict, and has now heard
// how an upstream that it cancelled has ended. A failed release is added to the
// verdict. Any other error goes to the hook.
func (s *Scope) Settle(verdict, late error) error {
	switch {
	case late == nil:
	case !IsFailedRelease(late):
		s.Report(late)
	case IsFailure(verdict) && !errors.Is(late, verdict) && !isCauseFrom(verdict, late) && !fault.IsOnly(verdict, context.Canceled):
		return errors.Join(verdict, late)
	default:
		return late
	}
	return verdict
}

// Passing returns outcome as it is below m: a failure has the label of m in its path.
func (s *Scope) Passing(m *meta.Mark, outcome error) error {
	if m.Label == "" || !IsFailure(outcome) || s.Echoes(outcome) {
		return outcome
	}
	return m.AddTo(outcome)
}

// An Outside is the note of a stage that gave the stages above it a context with an end of its own.
type Outside struct {
	Context context.Context
	Below   *Scope
}

// WhyCancelled is for a stage of s that was cancelled. It returns the cause of a user's
// context that has ended, or else ErrCancelled: another stage's failure is not its own.
func (s *Scope) WhyCancelled() error {
	if root := s.waits.run.root.ctx; root.Err() != nil {
		return context.Cause(root)
	}
	if outside := s.Note[Outside](); outside != nil && errors.Is(outside.Context.Err(), context.DeadlineExceeded) {
		return context.Cause(outside.Context)
	}
	return ErrCancelled
}

// isCancellation reports whether err is a driver's own way to say that its context has ended.
// Those of gRPC and several databases wrap no error of package context, and only their text tells.
func isCancellation(err error) bool {
	if _, panicked := errors.AsType[*millrace.PanicError](err); panicked {
		return false
	}
	text := strings.ToLower(err.Error())
	return strings.Contains(text, "cancel") || strings.Contains(text, "deadline exceeded") || errors.Is(err, os.ErrDeadlineExceeded)
}
