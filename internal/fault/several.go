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
	if s, ok := errors.AsType[*several](err); ok {
		return !slices.ContainsFunc(s.Unwrap(), func(each error) bool { return !IsOnly(each, targets...) })
	}
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
