package chain

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-go/millrace/bench/work"
)

// The plain forms of operators. Each wraps the call that stands for the chain above it.

func unchanged(inner call) call { return inner }

func onSuccess(next func(ctx context.Context, in, v item) (item, error)) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			v, err := inner(ctx, in)
			if err != nil {
				return item{}, err
			}
			return next(ctx, in, v)
		}
	}
}

func onError(handle func(ctx context.Context, in item, err error) (item, error)) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			v, err := inner(ctx, in)
			if err != nil {
				return handle(ctx, in, err)
			}
			return v, nil
		}
	}
}

func then(next call) func(call) call {
	return onSuccess(func(ctx context.Context, _, v item) (item, error) {
		if isEmpty(v) {
			return v, nil
		}
		return next(ctx, v)
	})
}

func mapping(fn func(item) item) func(call) call {
	return then(func(_ context.Context, v item) (item, error) { return fn(v), nil })
}

func ifEmpty(other call) func(call) call {
	return onSuccess(func(ctx context.Context, in, v item) (item, error) {
		if isEmpty(v) {
			return other(ctx, in)
		}
		return v, nil
	})
}

func failingInto(fallback call) func(call) call {
	fallBack := onError(func(ctx context.Context, in item, _ error) (item, error) { return fallback(ctx, in) })
	return func(inner call) call { return fallBack(then(failSome)(inner)) }
}

var wrapping = onError(func(_ context.Context, _ item, err error) (item, error) { return item{}, wrap(err) })

func before(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		notice()
		return inner(ctx, in)
	}
}

func deferred(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		defer notice()
		return inner(ctx, in)
	}
}

func once(inner call) call {
	return func(ctx context.Context, in item) (item, error) {
		return sync.OnceValues(func() (item, error) { return inner(ctx, in) })()
	}
}

func besideACall(combine func(in, v, other item) item) func(call) call {
	return func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			var v, other item
			group, ctx := errgroup.WithContext(ctx)
			group.Go(func() (err error) { v, err = inner(ctx, in); return err })
			group.Go(func() (err error) { other, err = work.Call(ctx, in); return err })
			err := group.Wait()
			return combine(in, v, other), err
		}
	}
}
