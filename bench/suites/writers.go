package suites

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

func writers() []measure.Case {
	ctx, text := context.Background(), strings.TrimSpace(orderLine)
	encode := func(w io.Writer) error { return json.NewEncoder(w).Encode(anOrder) }
	return []measure.Case{
		writing("WriteLines", text,
			func(w *writeCounter, s flux.Flux[string]) error { return connect.WriteLines(ctx, w, s) },
			func(w io.Writer) error { _, err := fmt.Fprintln(w, text); return err }),
		writing("WriteJSONLines", anOrder,
			func(w *writeCounter, s flux.Flux[order]) error { return connect.WriteJSONLines(ctx, w, s) }, encode),
		writing("ServeNDJSON", anOrder,
			func(w *writeCounter, s flux.Flux[order]) error { return connect.ServeNDJSON(w, orderRequest, s) }, encode),
		writing("ServeSSE", connect.Event{Name: "order", Data: text},
			func(w *writeCounter, s flux.Flux[connect.Event]) error { return connect.ServeSSE(w, orderRequest, s) },
			func(w io.Writer) error { _, err := fmt.Fprintf(w, "event: order\ndata: %s\n\n", text); return err }),
		besideLoop("ToSeq", func(n int) (sum int, _ error) {
			seq, err := connect.ToSeq(ctx, repeated(1, n))
			for v := range seq {
				sum += v
			}
			return sum, err()
		}, seqLoop),
		besideLoop("ToChan", func(n int) (int, error) {
			elements, stop := connect.ToChan(ctx, repeated(rxItem{V: 1}, n))
			return countReceived(elements), stop()
		}, func(n int) (int, error) { return countReceived(rxItems(n, 0)), nil }),
		besideLoop("ToRxGo", func(n int) (int, error) { return countReceived(connect.ToRxGo[rxItem](ctx, repeated(1, n))), nil },
			func(n int) (int, error) { return countReceived(rxItems(n, 1)), nil }),
	}
}

// writing compares a sink that is given element n times with n calls of writeOne.
func writing[T any](title string, element T, sink func(*writeCounter, flux.Flux[T]) error, writeOne func(io.Writer) error) measure.Case {
	return besideLoop(title, func(n int) (int, error) {
		w := new(writeCounter)
		err := sink(w, repeated(element, n))
		return w.writes, err
	}, func(n int) (_ int, err error) {
		w := new(writeCounter)
		for i := 0; i < n && err == nil; i++ {
			err = writeOne(w)
		}
		return w.writes, err
	})
}

func repeated[T any](element T, n int) flux.Flux[T] {
	return flux.Range(0, n).Map(func(int) T { return element })
}

// A writeCounter is a response that keeps nothing.
type writeCounter struct{ writes int }

func (w *writeCounter) Write(p []byte) (int, error)    { w.writes++; return len(p), nil }
func (*writeCounter) Header() http.Header              { return http.Header{} }
func (*writeCounter) WriteHeader(int)                  {}
func (*writeCounter) Flush()                           {}
func (*writeCounter) SetWriteDeadline(time.Time) error { return nil }
