package single

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/scope"
)

// Block runs n and returns its value, or ErrEmpty, once every callback has returned. A
// Mono[struct{}] has nothing to lack, so an empty one is no error.
func Block[T any](ctx context.Context, n *Node[T]) (T, error) {
	value, found, err := BlockOptional(ctx, "Block", n)
	if _, void := any((*T)(nil)).(*struct{}); err == nil && !found && !void {
		err = millrace.ErrEmpty
	}
	return value, err
}

// BlockOptional is Block that tells an empty Mono by false.
func BlockOptional[T any](ctx context.Context, call string, n *Node[T]) (value T, found bool, err error) {
	b := new(blocker[T])
	if err := b.waiter.Open(ctx, call, scope.Plain); err != nil {
		return value, false, err
	}
	Drive(n.Start(&b.waiter.Scope, b), Worker{})
	value, err = b.wait()
	return value, b.err == nil, err
}

type blocker[T any] struct {
	blockEnd
	value T
}

func (b *blocker[T]) Resume(v T, err error) Step {
	b.value, b.err = v, err
	return &b.blockEnd
}

// wait leaves no result behind, for a node that was its own frame still points here.
func (b *blocker[T]) wait[_ lazy]() (value T, err error) {
	err = b.waiter.Wait()
	value, b.value = b.value, value
	return value, err
}

type blockEnd struct {
	waiter scope.Waiter
	err    error
}

func (b *blockEnd) Run(Worker) Step {
	b.waiter.Finish(Outcome(b.err))
	return nil
}

func (*blockEnd) Fail(error) Step { return nil }
