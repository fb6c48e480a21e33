package single

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/rule"
	"github.com/millrace-go/millrace/internal/scope"
)

var (
	flatMapKind        = &kind{name: "FlatMap", on: onValue, switches: true}
	handleKind         = &kind{name: "Handle", on: onValue}
	singleKind         = &kind{name: "Single", on: onEmpty}
	optionalKind       = &kind{name: "SingleOptional", on: onValue | onEmpty}
	thenKind           = &kind{name: "Then", on: onValue | onEmpty, switches: true, eager: true}
	thenReturnKind     = &kind{name: "ThenReturn", on: onValue | onEmpty, eager: true}
	endKind            = &kind{name: "Wait", on: onValue | onEmpty, internal: true}
	ignoreKind         = &kind{name: "IgnoreElements", on: onValue, eager: true}
	switchIfEmptyKind  = &kind{name: "SwitchIfEmpty", on: onEmpty, switches: true}
	defaultIfEmptyKind = &kind{name: "DefaultIfEmpty", on: onEmpty}
	hasElementKind     = &kind{name: "HasElements", on: onValue | onEmpty}
	resumeKind         = &kind{name: "OnErrorResume", on: onError, switches: true, recovers: true}
	returnKind         = &kind{name: "OnErrorReturn", on: onError, recovers: true}
	completeKind       = &kind{name: "OnErrorComplete", on: onError, recovers: true}
	mapErrorKind       = &kind{name: "OnErrorMap", on: onError}
	onErrorKind        = &kind{name: "DoOnError", on: onError}
	onSuccessKind      = &kind{name: "DoOnSuccess", on: onValue | onEmpty}
	onTerminateKind    = &kind{name: "DoOnTerminate", on: onValue | onEmpty | onError}
)

// A Mono is mono.Mono, which this package cannot import.
type Mono[T any] interface{ typed() *Node[T] }

func nodeOf[T any, M Mono[T]](m M) *Node[T] { return m.typed() }

// FlatMap returns the Node that goes on with the Mono that fn makes of the value.
func FlatMap[T, R any, M Mono[R]](src *Node[T], fn func(T) M) *Node[R] {
	return newBind[T, R](flatMapKind, src, flatMap[T, R, M](fn))
}

type flatMap[T, R any, M Mono[R]] func(T) M

func (fn flatMap[T, R, M]) after(_ *scope.Scope, v T, _ error) (_ *Node[R], none R, _ error) {
	return nodeOf[R](fn(v)), none, nil
}

// Handle returns the Node of what fn emits for the value.
func Handle[T, R any](src *Node[T], fn func(T, func(R)) error) *Node[R] {
	return newBind[T, R](handleKind, src, handle[T, R](fn))
}

type handle[T, R any] func(T, func(R)) error

func (fn handle[T, R]) after(sc *scope.Scope, v T, _ error) (*Node[R], R, error) {
	var emitted rule.Emitted[R]
	defer emitted.Discard(sc)
	result, err := emitted.Take(fn(v, emitted.Add))
	if err == nil {
		return nil, result, nil
	}
	reason, failure := rule.Judge(sc, err)
	if emitted.IsEmpty() {
		sc.DiscardAs(v, reason)
	}
	return nil, result, cmp.Or(failure, NoValue)
}

// Required returns the Node that fails if src is empty.
func Required[T any](src *Node[T]) *Node[T] { return newBind[T, T](singleKind, src, required[T]{}) }

type required[T any] struct{}

func (required[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err != nil {
		err = rule.ErrNoElement
	}
	return nil, v, err
}

// Optional returns the Node of a pointer to the value, which is nil if src is empty.
func Optional[T any, P ~*T](src *Node[T]) *Node[P] {
	return newBind[T, P](optionalKind, src, optional[T, P]{})
}

type optional[T any, P ~*T] struct{}

func (optional[T, P]) after(_ *scope.Scope, v T, err error) (*Node[P], P, error) {
	if err != nil {
		return nil, nil, nil
	}
	return nil, &v, nil
}

// Then returns the Node that discards the value of src, and goes on with next.
func Then[T, R any](src *Node[T], next *Node[R]) *Node[R] {
	node := newBind[T, R](thenKind, src, then[T, R]{next})
	node.traits |= src.Facts().With(next.Facts()).Traits &^ (meta.ThroughRelays | meta.Function)
	return node
}

type then[T, R any] struct{ next *Node[R] }

func (t then[T, R]) other() meta.Node { return t.next }

func (t then[T, R]) after(sc *scope.Scope, v T, err error) (_ *Node[R], none R, _ error) {
	dropValue(sc, v, err)
	return t.next, none, nil
}

// ThenReturn is [Then] with a value that is known already.
func ThenReturn[T, R any](src *Node[T], value R) *Node[R] {
	return newBind[T, R](thenReturnKind, src, thenReturn[T, R]{value, nil})
}

// EndOf is [ThenReturn] for an arm of a When.
func EndOf[T any](src *Node[T]) *Node[None] {
	return newBind[T, None](endKind, src, thenReturn[T, None]{})
}

// Ignore returns the Node that discards the value of src, and is empty.
func Ignore[T any](src *Node[T]) *Node[T] {
	return newBind[T, T](ignoreKind, src, thenReturn[T, T]{err: NoValue})
}

type thenReturn[T, R any] struct {
	value R
	err   error
}

func (t thenReturn[T, R]) after(sc *scope.Scope, v T, err error) (*Node[R], R, error) {
	dropValue(sc, v, err)
	return nil, t.value, t.err
}

// HasElement returns the Node of whether src has a value, which it discards.
func HasElement[T any](src *Node[T]) *Node[bool] {
	return newBind[T, bool](hasElementKind, src, hasElement[T]{})
}

type hasElement[T any] struct{}

func (hasElement[T]) after(sc *scope.Scope, v T, err error) (*Node[bool], bool, error) {
	dropValue(sc, v, err)
	return nil, err == nil, nil
}

func dropValue[T any](sc *scope.Scope, v T, err error) {
	if err == nil {
		sc.Drop(v)
	}
}

// SwitchIfEmpty returns the Node that goes on with other if src is empty.
func SwitchIfEmpty[T any](src, other *Node[T]) *Node[T] {
	return newBind[T, T](switchIfEmptyKind, src, switchTo[T]{other})
}

type switchTo[T any] struct{ next *Node[T] }

func (s switchTo[T]) other() meta.Node { return s.next }

func (s switchTo[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err == nil {
		return nil, v, nil
	}
	return s.next, v, nil
}

// DefaultIfEmpty returns the Node that has value if src is empty.
func DefaultIfEmpty[T any](src *Node[T], value T) *Node[T] {
	return newBind[T, T](defaultIfEmptyKind, src, fallback[T]{value})
}

// OnErrorReturn returns the Node that has value if src fails.
func OnErrorReturn[T any](src *Node[T], value T) *Node[T] {
	return newBind[T, T](returnKind, src, fallback[T]{value})
}

type fallback[T any] struct{ value T }

func (f fallback[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err == nil {
		return nil, v, nil
	}
	return nil, f.value, nil
}

// OnErrorResume returns the Node that goes on with the Mono that fn makes of an error.
func OnErrorResume[T any, M Mono[T]](src *Node[T], fn func(error) M) *Node[T] {
	return newBind[T, T](resumeKind, src, resume[T, M](fn))
}

type resume[T any, M Mono[T]] func(error) M

func (fn resume[T, M]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err == nil {
		return nil, v, nil
	}
	return nodeOf[T](fn(err)), v, nil
}

// OnErrorComplete returns the Node that is empty in place of an error that matches targets.
func OnErrorComplete[T any](src *Node[T], targets []error) *Node[T] {
	return newBind[T, T](completeKind, src, complete[T](targets))
}

type complete[T any] []error

func (targets complete[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err != nil && rule.Matches(err, targets) {
		err = NoValue
	}
	return nil, v, err
}

// OnErrorMap returns the Node that fails with fn of the error of src.
func OnErrorMap[T any](src *Node[T], fn func(error) error) *Node[T] {
	return newBind[T, T](mapErrorKind, src, mapError[T](fn))
}

type mapError[T any] func(error) error

func (fn mapError[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err != nil {
		err = rule.MapError(err, fn)
	}
	return nil, v, err
}

// DoOnError returns the Node that shows fn the error of src.
func DoOnError[T any](src *Node[T], fn func(error)) *Node[T] {
	return newBind[T, T](onErrorKind, src, peekError[T](fn))
}

type peekError[T any] func(error)

func (fn peekError[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	if err != nil {
		fn(err)
	}
	return nil, v, err
}

// DoOnSuccess returns the Node that shows fn the value of src, or that there is none.
func DoOnSuccess[T any](src *Node[T], fn func(T, bool)) *Node[T] {
	return newBind[T, T](onSuccessKind, src, peekSuccess[T](fn))
}

type peekSuccess[T any] func(T, bool)

func (fn peekSuccess[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	fn(v, err == nil)
	return nil, v, err
}

// DoOnTerminate returns the Node that calls fn when src has ended, unless it was cancelled.
func DoOnTerminate[T any](src *Node[T], fn func()) *Node[T] {
	return newBind[T, T](onTerminateKind, src, peekEnd[T](fn))
}

type peekEnd[T any] func()

func (fn peekEnd[T]) after(_ *scope.Scope, v T, err error) (*Node[T], T, error) {
	fn()
	return nil, v, err
}
