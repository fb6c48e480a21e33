package operators

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/observe"
)

// DeadLetter returns fn with its failures given to handle. If that returns nil,
// the result is ErrSkip. A nil argument gives nil, which every operator refuses.
func DeadLetter[T, R any](fn func(context.Context, T) (R, error), handle func(context.Context, T, error) error) func(context.Context, T) (R, error) {
	if fn == nil || handle == nil {
		return nil
	}
	return func(ctx context.Context, element T) (R, error) {
		result, err := fn(ctx, element)
		if err == nil || ctx.Err() != nil || errors.Is(err, millrace.ErrSkip) {
			return result, err
		}
		if own := handle(ctx, element, err); own != nil && !errors.Is(own, millrace.ErrSkip) {
			return result, own
		}
		return result, observe.Skip(ctx, err)
	}
}
