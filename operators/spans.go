package operators

import (
	"fmt"
	"iter"
	"slices"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/scope"
)

// spans are values that each stay open until a trigger of their own fires.
type spans[E, U any] struct {
	loop  *loop.Loop
	name  string
	limit int
	open  []span[E, U] // oldest first
}

type span[E, U any] struct {
	value E
	end   trigger[U]
}

// begin opens a span. One more than the limit fails the stage.
func (s *spans[E, U]) begin(value E, end millrace.Publisher[U]) {
	if len(s.open) < s.limit {
		s.open = append(s.open, span[E, U]{value, openTrigger(s.loop, end)})
		return
	}
	s.open = append(s.open, span[E, U]{value: value}) // for OnClose to find
	s.loop.Close(fmt.Errorf("%w: %s: more than maxOpen (%d) are open at once", millrace.ErrOverflow, s.name, s.limit))
}

func (s *spans[E, U]) isEmpty() bool { return len(s.open) == 0 }

func (s *spans[E, U]) all() iter.Seq[E] {
	return func(yield func(E) bool) {
		for _, each := range s.open {
			if !yield(each.value) {
				return
			}
		}
	}
}

// expire hands the spans whose trigger has fired to ended.
func (s *spans[E, U]) expire(ended func(E)) {
	s.open = slices.DeleteFunc(s.open, func(each span[E, U]) bool {
		fired := each.end.fire()
		if fired {
			ended(each.value)
		}
		return fired
	})
}

func (s *spans[E, U]) endAll(ended func(E)) {
	for _, each := range s.open {
		each.end.unset()
		ended(each.value)
	}
	s.open = nil
}

// A sharedCell is an element that several holders may deliver. It is discarded
// when the last lets go, unless one of them has used it.
type sharedCell[T any] struct {
	value   T
	holders int
	used    bool
}

func (c *sharedCell[T]) release(sc *scope.Scope) {
	if c.holders--; c.holders == 0 && !c.used {
		sc.Discard(c.value)
	}
}

// A sharedBatch is a batch that may overlap with others.
type sharedBatch[T any] struct{ cells []*sharedCell[T] }

func (b *sharedBatch[T]) add(cell *sharedCell[T]) {
	cell.holders++
	b.cells = append(b.cells, cell)
}

func (b *sharedBatch[T]) values() []T {
	values := make([]T, len(b.cells))
	for i, cell := range b.cells {
		values[i] = cell.value
	}
	return values
}

// use spares the elements from being discarded.
func (b *sharedBatch[T]) use() {
	for _, cell := range b.cells {
		cell.used = true
	}
}

func (b *sharedBatch[T]) deliver() []T {
	b.use()
	return b.values()
}

func (b *sharedBatch[T]) release(sc *scope.Scope) {
	for _, cell := range b.cells {
		cell.release(sc)
	}
}

// addToEach adds v to each of batches, or discards it if there are none.
func addToEach[T, U any](sc *scope.Scope, v T, batches *spans[*sharedBatch[T], U]) {
	cell := &sharedCell[T]{value: v, holders: 1}
	for _, batch := range batches.open {
		batch.value.add(cell)
	}
	cell.release(sc)
}
