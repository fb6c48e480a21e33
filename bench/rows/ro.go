package rows

import (
	"context"

	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/work"
)

// roRange is ro.Range for int. Like it, it is "unsafe", which takes no lock.
func roRange(start, count int) ro.Observable[int] {
	return ro.NewUnsafeObservableWithContext(func(ctx context.Context, to ro.Observer[int]) ro.Teardown {
		roEmit(ctx, to, start, count)
		return nil
	})
}

// roAsyncRange emits from a goroutine of its own, which spares the channel of ro.SubscribeOn.
func roAsyncRange(start, count int) ro.Observable[int] {
	return ro.NewUnsafeObservableWithContext(func(ctx context.Context, to ro.Observer[int]) ro.Teardown {
		go roEmit(ctx, to, start, count)
		return nil
	})
}

func roEmit(ctx context.Context, to ro.Observer[int], start, count int) {
	for i := range count {
		if work.Stopped(ctx, i) {
			to.ErrorWithContext(ctx, ctx.Err())
			return
		}
		to.NextWithContext(ctx, start+i)
	}
	to.CompleteWithContext(ctx)
}

// roSum adds up a stream that ends within Subscribe. A failure shows in the checksum.
func roSum(ctx context.Context, stream ro.Observable[int]) (sum int) {
	stream.SubscribeWithContext(ctx, roAdder(&sum))
	return sum
}

func roAdder(sum *int) ro.Observer[int] {
	return ro.OnNextWithContext(func(_ context.Context, v int) { *sum += v })
}
