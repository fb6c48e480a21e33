package chain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/failsafe-go/failsafe-go"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

// An operator is one step of a chain. It is several where the first changes the
// type or can fail, so that any operator can follow any other.
type operator struct {
	name   string
	mono   func(m one, in item) one
	plain  func(inner call) call
	policy failsafe.Policy[item] // nil if failsafe-go has none
	forks  bool                  // its plain form starts goroutines
}

// operators leaves out those that have no fair peer: the ones that wait (the delays),
// that race (Or and the First… sources, whose work is a matter of chance), that take a
// companion stream (RetryWhen, TimeoutWhen and their kin), and that are about the
// protocol, which plain code lacks (DoOnRequest, CancelOn, Materialize, Tap, Log).
func operators() []operator {
	return slices.Concat(transforms, furtherCalls, peeks, fallbacks, surroundings, policies())
}

func step(name string, apply func(m one, in item) one, plain func(call) call) operator {
	return operator{name: name, mono: apply, plain: plain}
}

func forking(name string, apply func(m one, in item) one, combine func(in, v, other item) item) operator {
	return operator{name: name, mono: apply, plain: besideACall(combine), forks: true}
}

var transforms = []operator{
	step("Map", func(m one, _ item) one { return m.Map(work.Change) }, mapping(work.Change)),
	step("TryMap", func(m one, _ item) one { return m.TryMap(work.Call) }, then(work.Call)),
	step("Filter", func(m one, _ item) one { return m.Filter(work.Keep) }, mapping(keptOrEmpty)),
	step("MapNotNull", func(m one, _ item) one {
		return m.MapNotNull(func(v item) (item, bool) { return v, work.Keep(v) })
	}, mapping(keptOrEmpty)),
	step("Handle", func(m one, _ item) one {
		return m.Handle(func(v item, emit func(item)) error { emit(work.Change(v)); return nil })
	}, mapping(work.Change)),
	step("Cast", func(m one, _ item) one { return m.Cast[item]() }, unchanged),
	step("OfType", func(m one, _ item) one { return m.OfType[item]() }, unchanged),
	step("Timestamp", func(m one, _ item) one {
		return m.Timestamp(func(v item, at time.Time) item { work.Observe(at); return v })
	}, mapping(func(v item) item { work.Observe(time.Now()); return v })),
	step("Elapsed", func(m one, _ item) one {
		return m.Elapsed(func(v item, took time.Duration) item { work.Observe(took); return v })
	}, func(inner call) call {
		return func(ctx context.Context, in item) (item, error) {
			start := time.Now()
			v, err := inner(ctx, in)
			work.Observe(time.Since(start))
			return v, err
		}
	}),
	step("ThenReturn", func(m one, in item) one { return m.ThenReturn(in) },
		onSuccess(func(_ context.Context, in, _ item) (item, error) { return in, nil })),
	step("HasElement.Map", func(m one, _ item) one { return m.HasElement().Map(itemOfBool) },
		onSuccess(func(_ context.Context, _, v item) (item, error) { return itemOfBool(!isEmpty(v)), nil })),
}

var furtherCalls = []operator{
	step("FlatMap(call)", func(m one, _ item) one { return m.FlatMap(onPool) }, then(work.Call)),
	step("FlatMap(Go)", func(m one, _ item) one { return m.FlatMap(onGoroutine) }, then(work.Call)),
	step("FlatMap(Just)", func(m one, _ item) one { return m.FlatMap(mono.Just[item]) }, unchanged),
	step("Then(call)", func(m one, in item) one { return m.Then(onPool(in)) },
		onSuccess(func(ctx context.Context, in, _ item) (item, error) { return work.Call(ctx, in) })),
	step("ZipWhen(call)", func(m one, _ item) one { return m.ZipWhen(onPool, work.Combine) },
		then(func(ctx context.Context, v item) (item, error) {
			other, err := work.Call(ctx, v)
			return work.Combine(v, other), err
		})),
	step("DelayUntil(call)", func(m one, _ item) one { return m.DelayUntil(onPool) },
		then(func(ctx context.Context, v item) (item, error) {
			_, err := work.Call(ctx, v)
			return v, err
		})),
	step("FilterWhen(call.Map)", func(m one, _ item) one {
		return m.FilterWhen(func(v item) mono.Mono[bool] { return onPool(v).Map(work.Keep) })
	}, then(func(ctx context.Context, v item) (item, error) {
		answer, err := work.Call(ctx, v)
		if !work.Keep(answer) {
			return item{}, err
		}
		return v, err
	})),
	forking("ZipWith(call)", func(m one, in item) one { return m.ZipWith(onPool(in), work.Combine) },
		func(_, v, other item) item {
			if isEmpty(v) {
				return v
			}
			return work.Combine(v, other)
		}),
	forking("And(call).ThenReturn", func(m one, in item) one { return m.And(onPool(in)).ThenReturn(in) },
		func(in, _, _ item) item { return in }),
}

var peeks = []operator{
	step("DoOnNext", func(m one, _ item) one { return m.DoOnNext(observeItem) }, mapping(func(v item) item { observeItem(v); return v })),
	step("DoOnSuccess", func(m one, _ item) one { return m.DoOnSuccess(func(v item, _ bool) { observeItem(v) }) },
		onSuccess(func(_ context.Context, _, v item) (item, error) { observeItem(v); return v, nil })),
	step("DoOnError", func(m one, _ item) one { return m.DoOnError(observeError) },
		onError(func(_ context.Context, _ item, err error) (item, error) { observeError(err); return item{}, err })),
	step("DoFirst", func(m one, _ item) one { return m.DoFirst(notice) }, before),
	step("DoOnSubscribe", func(m one, _ item) one { return m.DoOnSubscribe(func(context.Context) { notice() }) }, before),
	step("DoOnTerminate", func(m one, _ item) one { return m.DoOnTerminate(notice) }, deferred),
	step("DoAfterTerminate", func(m one, _ item) one { return m.DoAfterTerminate(notice) }, deferred),
	step("DoFinally", func(m one, _ item) one { return m.DoFinally(observeError) }, deferred),
	step("DoOnCancel", func(m one, _ item) one { return m.DoOnCancel(notice) },
		onError(func(ctx context.Context, _ item, err error) (item, error) {
			observeError(ctx.Err())
			return item{}, err
		})),
	step("DoOnDiscard", func(m one, _ item) one { return m.DoOnDiscard(observeItem) }, unchanged),
}

var fallbacks = []operator{
	step("DefaultIfEmpty", func(m one, in item) one { return m.DefaultIfEmpty(in) }, ifEmpty(input)),
	step("SwitchIfEmpty(call)", func(m one, in item) one { return m.SwitchIfEmpty(onPool(in)) }, ifEmpty(work.Call)),
	step("OnErrorMap", func(m one, _ item) one { return m.OnErrorMap(wrap) }, wrapping),
	step("Checkpoint", func(m one, _ item) one { return m.Checkpoint("bench") }, wrapping),
	step("TryMap(1 in 16 fails).OnErrorReturn", func(m one, in item) one { return m.TryMap(failSome).OnErrorReturn(in) },
		failingInto(input)),
	step("TryMap(1 in 16 fails).OnErrorResume(call)", func(m one, in item) one {
		return m.TryMap(failSome).OnErrorResume(func(error) one { return onPool(in) })
	}, failingInto(work.Call)),
	step("TryMap(1 in 16 fails).OnErrorComplete", func(m one, _ item) one { return m.TryMap(failSome).OnErrorComplete() },
		failingInto(func(context.Context, item) (item, error) { return item{}, nil })),
	step("Single.OnErrorReturn", func(m one, in item) one { return m.Single().OnErrorReturn(in) }, ifEmpty(input)),
	step("FlatMap(Go(1 in 16 fails once).Retry)", func(m one, _ item) one {
		return m.FlatMap(func(v item) one {
			attempt := failOnce()
			return mono.Go(func(ctx context.Context) (item, error) { return attempt(ctx, v) }).Retry(retries)
		})
	}, then(func(ctx context.Context, v item) (item, error) { return retrying(failOnce())(ctx, v) })),
}

type contextKey struct{}

var surroundings = []operator{
	// Its peers are on a goroutine of their own already, and need no second one.
	step("PublishOn", func(m one, _ item) one { return m.PublishOn(schedulers.Parallel()) }, unchanged),
	step("SubscribeOn", func(m one, _ item) one { return m.SubscribeOn(schedulers.BoundedElastic()) }, unchanged),
	step("Name", func(m one, _ item) one { return m.Name("bench") }, unchanged),
	step("Hide", func(m one, _ item) one { return m.Hide() }, unchanged),
	step("TransformDeferred", func(m one, _ item) one {
		return m.TransformDeferred(func(_ context.Context, m one) one { return m })
	}, unchanged),
	step("ContextWrite", func(m one, _ item) one { return m.ContextWrite(withValue) }, func(inner call) call {
		return func(ctx context.Context, in item) (item, error) { return inner(withValue(ctx), in) }
	}),
	step("Cache", func(m one, _ item) one { return m.Cache() }, once),
	step("Share", func(m one, _ item) one { return m.Share() }, once),
}

var errRefused = errors.New("refused")

func isEmpty(v item) bool                            { return v.Name == "" }
func input(_ context.Context, in item) (item, error) { return in, nil }
func observeItem(v item)                             { work.Observe(v) }
func observeError(err error)                         { work.Observe(err) }
func notice()                                        { work.Observe(0) }
func wrap(err error) error                           { return fmt.Errorf("bench: %w", err) }

func withValue(ctx context.Context) context.Context {
	return context.WithValue(ctx, contextKey{}, "trace")
}

func keptOrEmpty(v item) item {
	if work.Keep(v) {
		return v
	}
	return item{}
}

func itemOfBool(b bool) item {
	if b {
		return work.NewItem(1)
	}
	return work.NewItem(0)
}

func failSome(ctx context.Context, v item) (item, error) {
	if v.ID%16 == 9 {
		return item{}, errRefused
	}
	return work.Call(ctx, v)
}

// failOnce returns a call that is failSome the first time, and then succeeds.
func failOnce() call {
	tried := false
	return func(ctx context.Context, v item) (item, error) {
		if tried {
			return work.Call(ctx, v)
		}
		tried = true
		return failSome(ctx, v)
	}
}
