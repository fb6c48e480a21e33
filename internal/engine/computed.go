package engine

import "github.com/millrace-go/millrace/internal/fault"

// A Plan that is a Just and some Maps has exactly one element and no way to wait
// or fail but a panic. Block works it out with no subscription.

// computable is the part of an operator that only a computed Plan may be asked for.
type computable[T any] interface{ compute() T }

func (p *justPlan[T]) compute() T   { return p.value }
func (p *mapPlan[T, R]) compute() R { return p.fn(p.src.op.compute()) }

func (*Plan[T]) compute() T { panic("millrace: the plan is not computed") }

func compute[T any](plan *Plan[T]) (value T, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.Panic(recovered)
		}
	}()
	return plan.op.compute(), nil
}
