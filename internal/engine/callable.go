package engine

import "context"

// A Plan that is a FromFunc and some Maps, with one hop among them, is no more than
// a function to call on that scheduler. A Job runs it with no subscription.

type callable[T any] interface {
	call(ctx context.Context) (T, error)
}

func (p *funcPlan[T]) call(ctx context.Context) (T, error) { return p.fn(ctx) }

func (p *mapPlan[T, R]) call(ctx context.Context) (result R, _ error) {
	value, err := callableOf(p.src).call(ctx)
	if err != nil {
		return result, err
	}
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	return p.fn(value), nil
}

func callableOf[T any](p *Plan[T]) callable[T] {
	op := p.op
	if hop, ok := op.(*hopPlan[T]); ok {
		op = hop.src.op
	}
	if fn, ok := op.(*funcPlan[T]); ok { // the usual case, and cheaper to ask about than an interface
		return fn
	}
	return op.(callable[T]) //nolint:errcheck // the trait says so
}
