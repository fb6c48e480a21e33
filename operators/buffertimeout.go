package operators

import (
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/loop"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// BufferTimeout sends the elements in slices of up to size, each due at most wait
// after its first element.
func BufferTimeout[T any, S ~[]T](src millrace.Publisher[T], size int, wait time.Duration) millrace.Publisher[S] {
	if err := fault.Check("BufferTimeout").AtLeast("size", size, 1).Positive("wait", wait).Err; err != nil {
		return Error[S](err)
	}
	plan := stream.PlanOf(src)
	return loop.NewMachine(meta.Stage{Name: "BufferTimeout", Upstream: plan, Buffer: size, Keeps: meta.Tied}, func(m *loop.Machine[S]) func() {
		in, timer := m.Open(plan, 0), m.NewTimer()
		in.Request(int64(size))
		var batch S
		expected := min(size, firstTimedBatch)
		m.OnClose = func(error) { m.Scope().DiscardAll(batch) }
		return func() {
			for {
				if batch == nil && in.Ready() {
					batch = make(S, 0, expected)
					timer.Start(wait)
				}
				for in.Ready() {
					batch = append(batch, in.Take())
				}
				if due := len(batch) == size || timer.Due() || in.Done(); !due || batch == nil || !m.Wanted() {
					break
				}
				full := batch
				batch, expected = nil, len(full)
				timer.Stop()
				m.Emit(full)
				in.Request(int64(len(full)))
			}
			if in.Done() && batch == nil && m.Live() {
				m.Close(nil)
			}
		}
	})
}

// firstTimedBatch is small, because a batch that is cut by time may never come near its size.
const firstTimedBatch = 16
