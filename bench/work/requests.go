package work

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Clients is how many goroutines make requests at once.
const Clients = 32

// Requests shares the requests 0 to n-1 among goroutines, and adds up the answers.
// Each goroutine has a context of its own, so they do not contend for one.
func Requests(ctx context.Context, goroutines, n int, request func(ctx context.Context, i int) (int, error)) (int, error) {
	var sum atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for first := range goroutines {
		group.Go(func() error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			own := 0
			for i := first; i < n; i += goroutines {
				answer, err := request(ctx, i)
				if err != nil {
					return err
				}
				own += answer
			}
			sum.Add(int64(own))
			return nil
		})
	}
	err := group.Wait()
	return int(sum.Load()), err
}
