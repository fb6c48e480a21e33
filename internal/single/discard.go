package single

import (
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// WithDiscardHook returns src with a hook for what its stages discard.
func WithDiscardHook[T any](name string, src *Node[T], hook meta.DiscardHook) *Node[T] {
	h := &hooked[T]{name: name, src: src, hook: hook}
	return h.node.Init(h, src.Facts().Below(meta.ThroughRelays))
}

type hooked[T any] struct {
	Detailed
	node  Node[T]
	name  string
	src   *Node[T]
	hook  meta.DiscardHook
	frame scope.Hooked
}

func (h *hooked[T]) Stage() meta.Stage {
	return meta.Stage{Name: h.name, Upstream: h.src, Hook: h.hook}
}

func (h *hooked[T]) Begin(sc *scope.Scope, k Cont[T]) Step {
	frame := &h.frame
	if !h.node.Claim() {
		frame = new(scope.Hooked)
	}
	return h.src.Start(frame.Open(sc, h.hook), k)
}
