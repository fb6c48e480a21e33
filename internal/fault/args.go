package fault

import (
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// Args checks the arguments of one operator or constructor, and keeps the
// first complaint in Err.
type Args struct {
	name string
	Err  error
}

// Check starts the checks for the operator called name.
func Check(name string) Args { return Args{name: name} }

// Missing returns the complaint that an argument of the operator called name is nil.
//
//go:noinline
func Missing(name, argument string) error { return Check(name).Given(argument, false).Err }

// Name returns the name that Check was given.
func (a Args) Name() string { return a.name }

// Given complains that the argument is nil, unless given.
func (a Args) Given(argument string, given bool) Args {
	if !given {
		return a.complain(argument, " is nil")
	}
	return a
}

// AtLeast complains if value is below least.
func (a Args) AtLeast[N ~int | ~int64](argument string, value, least N) Args {
	if value < least {
		return a.tooSmall(argument, value, least)
	}
	return a
}

//go:noinline
func (a Args) tooSmall[N ~int | ~int64](argument string, value, least N) Args {
	return a.That(false, argument, value, fmt.Sprint("at least ", least))
}

// Positive complains if d is zero or negative.
func (a Args) Positive(argument string, d time.Duration) Args {
	return a.That(d > 0, argument, d, "more than 0")
}

// That complains, unless ok, that the argument is not what is wanted.
func (a Args) That[V any](ok bool, argument string, value V, want string) Args {
	if !ok {
		return a.complain(argument, fmt.Sprintf(" is %v, want %s", value, want))
	}
	return a
}

// Must panics with the complaint, as constructors do.
func (a Args) Must() {
	if a.Err != nil {
		panic(a.Err)
	}
}

func (a Args) complain(argument, complaint string) Args {
	if a.Err == nil {
		a.Err = fmt.Errorf("%w: %s: %s%s", millrace.ErrInvalidArgument, a.name, argument, complaint)
	}
	return a
}
