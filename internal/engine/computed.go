package engine

import "github.com/millrace-go/millrace/internal/fault"

// A Plan that is a Just and some Maps has exactly one element and no way to wait
// or fail but a panic. Block works it out with no subscription.

type computable[T any] interface{ compute() T }

func (p *mapPlan[T, R]) compute() R { return p.fn(computeOp(p.src)) }

func computeOp[T any](p *Plan[T]) T {
	if just, ok := p.op.(*justPlan[T]); ok {
		return just.value
	}
	return p.op.(computable[T]).compute() //nolint:errcheck // the trait says so
}

func compute[T any](plan *Plan[T]) (value T, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.Panic(recovered)
		}
	}()
	return computeOp(plan), nil
}
