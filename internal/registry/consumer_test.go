package registry

import (
	"errors"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-go/millrace/internal/signaltest"
)

// A consumer is how the subscriber of a random pipeline behaves.
type consumer struct {
	Requests []request // made first
	Steady   int64     // if not 0, it then asks for this many at a time, from within OnNext
	Stop     stop
	StopAt   int // elements, or requests, before it stops
	InSignal bool
}

type request struct {
	N     int64
	Pause time.Duration // with none, it races the next call
}

type stop string

const (
	never        stop = "never"
	byCancel     stop = "cancel"
	byContextEnd stop = "context"
	byClosing    stop = "close the scheduler"
)

func consumers(stops ...stop) *rapid.Generator[consumer] {
	requests := rapid.Custom(func(t *rapid.T) request {
		return request{rapid.Int64Range(1, 40).Draw(t, "n"), rapid.SampledFrom([]time.Duration{0, tick, 10 * tick}).Draw(t, "pause")}
	})
	return rapid.Custom(func(t *rapid.T) consumer {
		return consumer{
			Requests: rapid.SliceOfN(requests, 0, 5).Draw(t, "requests"),
			Steady:   rapid.Int64Range(0, 3).Draw(t, "steady"),
			Stop:     rapid.SampledFrom(stops).Draw(t, "stop"),
			StopAt:   rapid.IntRange(0, 12).Draw(t, "stop at"),
			InSignal: rapid.Bool().Draw(t, "in signal"),
		}
	})
}

// consume subscribes as c says, and returns when the stream has ended or was cancelled.
func (c consumer) consume(x *run) {
	var cancelled signaltest.Watched[bool]
	halt := map[stop]func(){
		never:        func() {},
		byCancel:     func() { defer cancelled.Update(func(b *bool) { *b = true }); x.subscriber.Cancel() }, // a Goexit may pass through
		byContextEnd: x.endContext,
		byClosing:    x.pool.Close,
	}[c.Stop]
	steady := c.Steady > 0 && !x.row.is(endless)
	x.subscriber.During = func(kind signaltest.Kind) {
		seen := x.subscriber.Get().Elements
		x.subscriber.Reenter(func() {
			if c.InSignal && seen == int64(c.StopAt) {
				halt()
			}
			if kind == signaltest.Next && steady && seen%c.Steady == 0 {
				x.subscriber.Request(c.Steady)
			}
		})
	}
	x.subscribe()
	for i, r := range append(c.Requests, request{N: x.lastRequest(steady, c.Steady)}) {
		go x.subscriber.Request(r.N)
		if !c.InSignal && i == min(c.StopAt, len(c.Requests)) {
			go halt()
		}
		time.Sleep(r.Pause)
	}
	x.settle()
	if x.row.is(endless) {
		return
	}
	for waited := 0; !cancelled.Get() && !x.subscriber.Await(100*tick, signaltest.Record[any].Ended); waited++ {
		if waited == 1000 {
			x.expect(false, "the stream hangs after %d elements", x.subscriber.Get().Elements)
			return
		}
	}
}

func (x *run) lastRequest(steady bool, n int64) int64 {
	if steady {
		return n
	}
	return x.plenty()
}

// explains reports whether the consumer may have brought err about.
func (c consumer) explains(err error) bool {
	return err == nil || c.Stop == byContextEnd && errors.Is(err, errContextEnded) || c.Stop == byClosing && isRejection(err)
}
