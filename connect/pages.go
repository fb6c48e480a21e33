package connect

import (
	"context"
	"fmt"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// Pages sends the items of a paged API. It calls fetch with the zero cursor, then
// with each next one, until next is zero again. A cursor may be a token, an offset
// or a struct. Cursors that go round in a cycle are an error, not an endless stream.
// With millrace.ErrSkip, the page is left out and the stream goes on at next.
//
// It fetches a page only when an item of it is wanted, and so holds one page,
// whose rest a cancellation discards. Retry starts again at the first page: to
// retry a single page, do so within fetch.
func Pages[T any, C comparable](fetch func(ctx context.Context, cursor C) (items []T, next C, err error)) flux.Flux[T] {
	return source(fault.Check("Pages").Given("fetch", fetch != nil), func(ctx context.Context, emit func(T) bool) error {
		var cursor, earlier, none C
		for page, wanted := 1, true; wanted && ctx.Err() == nil; page++ {
			items, next, err := fetch(ctx, cursor)
			if unlessSkip(err) != nil {
				return blame(ctx, fmt.Errorf("connect: page %d: %w", page, err))
			}
			if err != nil {
				items = nil
			}
			for _, item := range items {
				wanted = emit(item) // once it has said stop, emit discards
			}
			if next == none {
				return nil
			}
			if next == cursor {
				return fmt.Errorf("connect: page %d gave its own cursor as the next one", page)
			}
			if next == earlier {
				return fmt.Errorf("connect: page %d gave an earlier page's cursor as the next one", page)
			}
			if page&(page-1) == 0 { // Brent's method: one cursor, kept for twice as long each time, finds any cycle
				earlier = cursor
			}
			cursor = next
		}
		return context.Cause(ctx)
	})
}
