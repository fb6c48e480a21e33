package rule

import (
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
)

// Emitted gathers what the function of a Handle emits for one element.
type Emitted[R any] struct {
	results []R
	room    [1]R
}

// Add is the function's emit.
func (e *Emitted[R]) Add(result R) {
	if e.results == nil {
		e.results = e.room[:0]
	}
	e.results = append(e.results, result)
}

// Take is given the function's error. It removes the one result, or returns an error for [Judge].
func (e *Emitted[R]) Take(err error) (result R, _ error) {
	switch {
	case err != nil:
		return result, err
	case e.IsEmpty():
		return result, ErrFiltered
	case len(e.results) > 1:
		return result, fmt.Errorf("%w: Handle: emit was called %d times for one element", millrace.ErrOverflow, len(e.results))
	}
	result, *e = e.results[0], Emitted[R]{}
	return result, nil
}

// IsEmpty reports whether no result stands in for the element, which must then be discarded itself.
func (e *Emitted[R]) IsEmpty() bool { return len(e.results) == 0 }

// Discard gives up the results that were not taken.
func (e *Emitted[R]) Discard(sc *scope.Scope) {
	unsent := e.results
	e.results = nil
	sc.DiscardAll(unsent)
}
