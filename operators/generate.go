package operators

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/single"
	"github.com/millrace-go/millrace/internal/stages"
	"github.com/millrace-go/millrace/internal/stream"
)

// Generate calls next once for each element that is requested, with a state that
// starts as a copy of seed, until it reports that there is no more.
func Generate[S, T any](seed S, next func(ctx context.Context, state *S) (T, bool, error)) millrace.Publisher[T] {
	if next == nil {
		return missing[T]("Generate", "next")
	}
	return stages.Generate(meta.Stage{Name: "Generate"}, func() func(context.Context) (T, bool, error) {
		state := seed
		return func(ctx context.Context) (T, bool, error) { return next(ctx, &state) }
	})
}

// FromCallback calls start when its value is first requested, and ends with the
// first call of done. ErrEmpty completes it with no value.
func FromCallback[T any](start func(ctx context.Context, done func(T, error))) millrace.Publisher[T] {
	if start == nil {
		return missing[T]("Create", "start")
	}
	return stream.FromNode(single.Callback(start))
}
