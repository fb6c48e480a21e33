package stream

import (
	"reflect"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
)

// A Ref is the whole content of a Flux. It is one pointer, so it fits
// in an interface without an allocation.
type Ref[T any] struct{ plan *Plan[T] }

// RefTo returns a Ref to p.
func RefTo[T any](p *Plan[T]) Ref[T] { return Ref[T]{p} }

// Deref returns the Plan of r, which is nil for a zero Ref.
func Deref[T any](r Ref[T]) *Plan[T] { return r.plan }

// untyped has no type parameter in its signature, because asserting to a generic
// interface costs a table lookup.
func (r Ref[T]) untyped() meta.Node { return r.plan }

// A MonoRef is the whole content of a Mono. That it makes its own Plan keeps the protocol of
// a Mono out of users' builds for the element types that have none.
type MonoRef[T any] struct{ nodeRef[T] }

type nodeRef[T any] = single.Ref[T]

// MonoRefTo returns a MonoRef to n.
func MonoRefTo[T any](n *single.Node[T]) MonoRef[T] { return MonoRef[T]{single.RefTo(n)} }

// DerefMono returns the Node of r.
func DerefMono[T any](r MonoRef[T]) *single.Node[T] { return single.Deref(r.nodeRef) }

func (r MonoRef[T]) untyped() meta.Node { return FromNode(DerefMono(r)) }

// PlanOf returns the Plan behind any Publisher.
func PlanOf[T any](publisher millrace.Publisher[T]) *Plan[T] {
	plan, ok := publisher.(*Plan[T])
	if !ok && publisher != nil {
		own := ownPlan(publisher)
		if own == nil {
			return foreign(publisher)
		}
		plan, _ = own.(*Plan[T])
	}
	if plan == nil {
		return Failed[T](single.ErrNilPublisher)
	}
	return plan
}

// ownPlan returns the Plan of a Flux, a Mono or a Group, or else nil.
func ownPlan(publisher any) meta.Node {
	if ref, ok := publisher.(interface{ untyped() meta.Node }); ok && isOurs(reflect.TypeOf(publisher)) {
		return ref.untyped()
	}
	return nil
}

// isOurs tells a Flux, a Mono or a Group from a user's type that embeds one, and
// that may override its Subscribe.
func isOurs(t reflect.Type) bool {
	pkg := strings.TrimPrefix(t.PkgPath(), modulePath)
	return pkg == "/flux" || pkg == "/mono"
}

var (
	modulePath = reflect.TypeFor[millrace.PanicError]().PkgPath()
	monoPath   = modulePath + "/mono"
	fluxPath   = modulePath + "/flux"
)

// isFlux reports whether pointer is of a type that points to a Flux or a group.
func isFlux(pointer any) bool {
	_, isStream := pointer.(interface{ untyped() meta.Node })
	return isStream && reflect.TypeOf(pointer).Elem().PkgPath() == fluxPath
}

// IsMono reports whether P is mono.Mono.
func IsMono[P any]() bool { return reflect.TypeFor[P]().PkgPath() == monoPath }
