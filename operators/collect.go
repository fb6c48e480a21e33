package operators

import (
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
	"github.com/millrace-go/millrace/internal/stream"
)

// ReduceWith is [Reduce] with a new seed for each subscription.
func ReduceWith[T, A any](src millrace.Publisher[T], seed func() A, fn func(A, T) A) millrace.Publisher[A] {
	return stream.MarkSingle(stream.PlanOf(seeded("ReduceWith", src, seed, fn, Reduce)))
}

// Collect adds every element to a container that create makes for each subscription.
func Collect[T, C any](src millrace.Publisher[T], create func() C, add func(C, T)) millrace.Publisher[C] {
	if err := fault.Check("Collect").Given("create", create != nil).Given("add", add != nil).Err; err != nil {
		return Error[C](err)
	}
	return ReduceWith(src, create, func(container C, v T) C {
		add(container, v)
		return container
	})
}

// CollectSortedList is [CollectList] in the order of compare. Equal elements keep their order.
func CollectSortedList[T any, S ~[]T](src millrace.Publisher[T], compare func(a, b T) int) millrace.Publisher[S] {
	if compare == nil {
		return missing[S]("CollectSortedList", "compare")
	}
	return stream.Map("CollectSortedList", stream.PlanOf(CollectList[T, S](src)), func(list S) S {
		slices.SortStableFunc(list, compare)
		return list
	})
}

// CollectMap sends the last element of each key, as one map. It discards those that it replaces.
func CollectMap[T any, K comparable, M ~map[K]T](src millrace.Publisher[T], key func(T) K) millrace.Publisher[M] {
	return collectByKey[T, K, T, M]("CollectMap", src, key, (*scope.Scope).Discard[T], func(sc *scope.Scope, old T, found bool, v T) T {
		if found {
			sc.Drop(old)
		}
		return v
	})
}

// CollectMultimap sends the elements of each key, in order, as one map.
func CollectMultimap[T any, K comparable, M ~map[K][]T](src millrace.Publisher[T], key func(T) K) millrace.Publisher[M] {
	return collectByKey[T, K, []T, M]("CollectMultimap", src, key, (*scope.Scope).DiscardAll[T], func(_ *scope.Scope, old []T, _ bool, v T) []T {
		return append(old, v)
	})
}

func collectByKey[T any, K comparable, V any, M ~map[K]V](name string, src millrace.Publisher[T], key func(T) K, discard func(*scope.Scope, V), merge func(sc *scope.Scope, old V, found bool, v T) V) millrace.Publisher[M] {
	if key == nil {
		return missing[M](name, "key")
	}
	return fold(meta.Stage{Name: name, Buffer: meta.Collects}, src, func(r *stream.Relay[M]) func(T) bool {
		entries := M{}
		r.OnEnd = func(outcome error) error {
			if outcome == nil {
				r.Last(entries)
				return nil
			}
			for _, entry := range entries {
				discard(r.Scope(), entry)
			}
			return outcome
		}
		return func(v T) bool {
			k := key(v)
			old, found := entries[k]
			entries[k] = merge(r.Scope(), old, found, v)
			return true
		}
	})
}
