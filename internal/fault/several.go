package fault

import (
	"errors"
	"slices"
)

// Several is errors.Join for failures that have nothing to do with each other.
func Several(errs ...error) error {
	if joined, ok := errors.Join(errs...).(list); ok { //nolint:errorlint // it has just been made
		return &several{joined}
	}
	return nil
}

type list interface {
	error
	Unwrap() []error
}

type several struct{ list }

// IsOnly reports whether err is one of targets. Of Several, each must be, so that one
// which is ignored does not take the others with it.
func IsOnly(err error, targets ...error) bool {
	return Each(err, func(each error) bool {
		return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(each, target) })
	})
}

// Each reports whether test accepts err or, of Several, every one.
func Each(err error, test func(error) bool) bool {
	s, ok := errors.AsType[*several](err)
	if !ok {
		return test(err)
	}
	for _, each := range s.Unwrap() {
		if !Each(each, test) {
			return false
		}
	}
	return true
}
