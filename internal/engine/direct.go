package engine

import (
	"context"

	"github.com/millrace-go/millrace/internal/fault"
)

// BlockSketch is [Block] for a Mono. A call needs no subscription if it can start
// at once, and ctx has nothing to say about one.
func BlockSketch[T any](ctx context.Context, s Sketch[T]) (T, error) {
	if s.call == nil || !isPlain(ctx) {
		return Block(ctx, Build(s))
	}
	if s.on == nil {
		return callInPlace(ctx, s.call)
	}
	e := spareErrand[T]()
	if e.call = s.call; !e.trip.start(ctx, s.on) {
		e.retire()
		return Block(ctx, Build(s))
	}
	<-e.trip.done
	value, err := e.value, e.trip.err
	e.retire()
	return value, overrule(ctx, err)
}

func isPlain(ctx context.Context) bool {
	return ctx != nil && ctx.Err() == nil && ctx.Value(scopeKey{}) == nil && ctx.Value(settingsKey{}) == nil
}

func callInPlace[T any](ctx context.Context, c callable[T]) (value T, err error) {
	fault.Guard(func() { value, err = c.call(ctx) }, func(panicked error) { err = panicked })
	return value, overrule(ctx, err)
}
