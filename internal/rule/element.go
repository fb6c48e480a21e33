// Package rule holds what an operator decides, apart from how it is wired, so that
// a Mono and a Flux share it.
package rule

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// An Element turns one element into at most one other. Implementations are function
// types, so that a stage holds one without an allocation.
type Element[T, R any] interface {
	// Apply returns the result, ErrFiltered, or the callback's error.
	Apply(sc *scope.Scope, v T) (R, error)
}

// ErrFiltered is the error of an element that is left out.
var ErrFiltered = errors.New("millrace: filtered")

// ErrNoElement is the error of Single on an empty stream.
var ErrNoElement = fmt.Errorf("%w: Single: the stream was empty", millrace.ErrEmpty)

// Judge takes the error of Apply. It returns why the element is discarded, and the error
// that the stream must fail with, or nil.
func Judge(sc *scope.Scope, err error) (millrace.DiscardReason, error) {
	if err == ErrFiltered { //nolint:errorlint // it is never wrapped
		return millrace.DiscardFiltered, nil
	}
	return sc.Judge(err)
}

// Map always has a result.
type Map[T, R any] func(T) R

// Apply implements Element.
func (fn Map[T, R]) Apply(_ *scope.Scope, v T) (R, error) { return fn(v), nil }

// Stamp is a Map that is told the time.
type Stamp[T, R any] func(T, time.Time) R

// Apply implements Element.
func (fn Stamp[T, R]) Apply(_ *scope.Scope, v T) (R, error) { return fn(v, time.Now()), nil }

// TryMap may fail.
type TryMap[T, R any] func(context.Context, T) (R, error)

// Apply implements Element.
func (fn TryMap[T, R]) Apply(sc *scope.Scope, v T) (R, error) { return fn(sc, v) }

// Filter keeps the elements that it accepts.
type Filter[T any] func(T) bool

// Apply implements Element.
func (keep Filter[T]) Apply(_ *scope.Scope, v T) (T, error) { return found(v, keep(v)) }

// Peek only looks. A nil one does nothing.
type Peek[T any] func(T)

// Apply implements Element.
func (fn Peek[T]) Apply(_ *scope.Scope, v T) (T, error) {
	if fn != nil {
		fn(v)
	}
	return v, nil
}

// MapSome has a result if it reports true.
type MapSome[T, R any] func(T) (R, bool)

// Apply implements Element.
func (fn MapSome[T, R]) Apply(_ *scope.Scope, v T) (R, error) { return found(fn(v)) }

// Assert keeps the elements whose dynamic type is or implements R.
type Assert[T, R any] struct {
	Strict bool // any other is an error
}

// Apply implements Element.
func (a Assert[T, R]) Apply(_ *scope.Scope, v T) (R, error) {
	result, ok := any(v).(R)
	if ok || !a.Strict {
		return found(result, ok)
	}
	want := strings.TrimPrefix(fmt.Sprintf("%T", (*R)(nil)), "*")
	return result, fault.Check("Cast").That(false, "the type of an element", fmt.Sprintf("%T", v), want).Err
}

func found[R any](result R, ok bool) (R, error) {
	if ok {
		return result, nil
	}
	return result, ErrFiltered
}
