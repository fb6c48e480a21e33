package single

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// Marked returns src with a mark.
func Marked[T any](src *Node[T], mark meta.Mark) *Node[T] {
	m, room := allocWith[marked[T], meta.Mark](true)
	*room, m.src, m.mark = mark, src, room
	return m.node.Init(m, src.Facts())
}

type marked[T any] struct {
	Detailed
	node  Node[T]
	src   *Node[T]
	mark  *meta.Mark
	frame frame[T]
}

func (m *marked[T]) Stage() meta.Stage { return m.mark.On(m.src) }

func (m *marked[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	if m.mark.Label == "" {
		return m.src.Start(sc, k)
	}
	if !m.node.Claim() {
		m = &marked[T]{src: m.src, mark: m.mark}
	}
	m.frame = frame[T]{sc, k}
	return m.src.Start(sc, m)
}

func (m *marked[T]) Resume(v T, err error) Step {
	if Outcome(err) != nil {
		err = m.frame.sc.Passing(m.mark, err)
	}
	return m.frame.finish(v, err)
}
