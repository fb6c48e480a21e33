package resilience

import "time"

// A retryAfterError is the refusal of a guard that knows when it can take a call again.
type retryAfterError struct {
	error
	wait time.Duration
}

func (r *retryAfterError) Unwrap() error { return r.error }

// RetryAfter returns the wait, counted from the refusal.
func (r *retryAfterError) RetryAfter() (time.Duration, bool) { return r.wait, true }

// retryAfter returns the longest wait that err, or an error within it, asks for. It passes
// over a guard's refusal: a caller that sat out a breaker's cool-down would no longer fail fast.
func retryAfter(err error) (longest time.Duration, asked bool) {
	switch err := err.(type) { //nolint:errorlint // errors.As would stop at a refusal
	case *retryAfterError:
	case interface{ RetryAfter() (time.Duration, bool) }:
		return err.RetryAfter()
	case interface{ Unwrap() error }:
		return retryAfter(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, part := range err.Unwrap() {
			if wait, ok := retryAfter(part); ok {
				longest, asked = max(longest, wait), true
			}
		}
	}
	return longest, asked
}
