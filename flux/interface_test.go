package flux_test

import (
	"context"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

// These methods must stay plain: a generic one cannot implement a user's interface.
var (
	_ interface {
		ForEach(ctx context.Context, fn func(int) error) error
		ToSlice(ctx context.Context) ([]int, error)
	} = flux.Flux[int]{}
	_ interface {
		Block(ctx context.Context) (int, error)
	} = mono.Mono[int]{}
)
