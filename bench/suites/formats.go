package suites

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/destel/rill"
	"github.com/jszwec/csvutil"
	"github.com/tmaxmax/go-sse"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

const formatElements = 100_000

// formats compares whole jobs on JSON Lines, CSV and server-sent events with the
// libraries that do them best. Each returns how many right elements it saw.
func formats() []measure.Case {
	const event = "event: order\ndata: " + orderLine + "\n"
	plain, quoted, events := table("12345,Northwind Traders\n"), table("12345,\"Northwind Traders\"\n"), repeatedText("", event)
	wide := repeatedText("ID,Customer,Street,City,Units,Price,Paid,Mode\n", "12345,Northwind Traders,\"12 Main St, Floor 3\",Malmö,40,19.95,true,road\n")
	return []measure.Case{
		format("JSON Lines in, MapAsync, JSON Lines out", relayOrders,
			measure.Peer("rill", counting(func(n int) (int, error) { return relayOrdersWithRill(n, false) })),
			measure.Peer("rill, decoding in parallel", counting(func(n int) (int, error) { return relayOrdersWithRill(n, true) }))),
		readingCSV("CSV", plain, anOrder),
		readingCSV("CSV with quotes", quoted, anOrder),
		readingCSV("CSV of eight columns", wide, shipment{12345, "Northwind Traders", "12 Main St, Floor 3", "Malmö", 40, 19.95, true, "road"}),
		format("WriteCSV", func(n int) (int, error) {
			return countLines(func(w io.Writer) error { return connect.WriteCSV(context.Background(), w, repeated(anOrder, n)) }, -1)
		}, measure.Peer("csvutil", counting(writeWithCsvutil))),
		format("Events", func(n int) (int, error) {
			return work.Sum(connect.Events(connect.Reader(events(n))).Map(func(e connect.Event) int { return len(e.Data) / (len(orderLine) - 1) }))
		}, measure.Peer("go-sse", counting(func(n int) (count int, _ error) {
			for e, err := range sse.Read(events(n), nil) {
				if err != nil {
					return count, err
				}
				count += len(e.Data) / (len(orderLine) - 1)
			}
			return count, nil
		}))),
		format("ServeSSE on loopback", overLoopback(serveEvents), measure.Peer("go-sse", counting(overLoopback(serveWithGoSSE)))),
	}
}

func format(title string, connector func(n int) (int, error), peers ...measure.Contender) measure.Case {
	return measure.Case{
		Title: title, Elements: formatElements, Checksum: work.Identity,
		Metrics:    []measure.Metric{measure.CPU},
		Contenders: append([]measure.Contender{measure.Millrace(counting(connector))}, peers...),
	}
}

func table(row string) func(n int) io.Reader { return repeatedText("ID,Customer\n", row) }

func repeatedText(start, element string) func(n int) io.Reader {
	all := sync.OnceValue(func() string { return start + strings.Repeat(element, formatElements) })
	return func(n int) io.Reader { return strings.NewReader(all()[:len(start)+n*len(element)]) }
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// countLines gives write a buffered writer, and adds the lines that it wrote to from.
func countLines(write func(io.Writer) error, from lineCounter) (int, error) {
	buffered := bufio.NewWriter(&from)
	err := errors.Join(write(buffered), buffered.Flush())
	return int(from), err
}

func enrich(ctx context.Context, o order) (order, error) {
	select {
	case <-ctx.Done():
		return o, context.Cause(ctx)
	default:
		o.ID++
		return o, nil
	}
}

func relayOrders(n int) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	return countLines(func(w io.Writer) error {
		return connect.WriteJSONLines(ctx, w, connect.JSONLines[order](connect.Reader(orderLines(n))).MapAsync(enrich, concurrency))
	}, 0)
}

func relayOrdersWithRill(n int, parallel bool) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	decode := func(line []byte) (o order, err error) {
		err = json.Unmarshal(line, &o)
		return o, err
	}
	var enriched <-chan rill.Try[order]
	if parallel {
		lines := rill.Generate(func(send func([]byte), fail func(error)) {
			if _, err := scanLines(orderLines(n), func(line []byte) error { send(bytes.Clone(line)); return nil }); err != nil {
				fail(err)
			}
		})
		enriched = rill.OrderedMap(lines, concurrency, func(line []byte) (order, error) {
			o, err := decode(line)
			if err != nil {
				return o, err
			}
			return enrich(ctx, o)
		})
	} else {
		orders := rill.Generate(func(send func(order), fail func(error)) {
			if _, err := scanLines(orderLines(n), func(line []byte) error { o, err := decode(line); send(o); return err }); err != nil {
				fail(err)
			}
		})
		enriched = rill.OrderedMap(orders, concurrency, func(o order) (order, error) { return enrich(ctx, o) })
	}
	return countLines(func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		return rill.ForEach(enriched, 1, func(o order) error { return encoder.Encode(o) })
	}, 0)
}

type shipment struct {
	ID                     int
	Customer, Street, City string
	Units                  int
	Price                  float64
	Paid                   bool
	Mode                   string
}

func readingCSV[T comparable](title string, input func(n int) io.Reader, want T) measure.Case {
	isWanted := func(row T) int {
		if row == want {
			return 1
		}
		return 0
	}
	return format(title, func(n int) (int, error) { return work.Sum(connect.CSV[T](connect.Reader(input(n))).Map(isWanted)) },
		measure.Peer("csvutil", counting(func(n int) (count int, _ error) {
			records := csv.NewReader(input(n))
			records.ReuseRecord = true
			decoder, err := csvutil.NewDecoder(records)
			for o := new(T); err == nil; {
				if err = decoder.Decode(o); err == nil {
					count += isWanted(*o)
				}
			}
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return count, err
		})))
}

func writeWithCsvutil(n int) (int, error) {
	return countLines(func(w io.Writer) error {
		records := csv.NewWriter(w)
		encoder := csvutil.NewEncoder(records)
		for range n {
			if err := encoder.Encode(&anOrder); err != nil {
				return err
			}
		}
		records.Flush()
		return records.Error()
	}, -1)
}

// overLoopback counts the events that serve sends to a client.
func overLoopback(serve func(w http.ResponseWriter, r *http.Request, n int) error) func(n int) (int, error) {
	return func(n int) (int, error) {
		served := make(chan error, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { served <- serve(w, r, n) }))
		defer server.Close()
		response, err := server.Client().Get(server.URL)
		if err != nil {
			return 0, err
		}
		defer response.Body.Close()
		var lines lineCounter
		_, err = io.Copy(&lines, response.Body)
		return int(lines) / 3, errors.Join(err, <-served)
	}
}

func serveEvents(w http.ResponseWriter, r *http.Request, n int) error {
	return connect.ServeSSE(w, r, flux.Range(0, n).Map(func(int) connect.Event { return connect.Event{Name: "order", Data: anOrder.Customer} }))
}

func serveWithGoSSE(w http.ResponseWriter, r *http.Request, n int) error {
	session, err := sse.Upgrade(w, r)
	for i := 0; i < n && err == nil; i++ {
		message := &sse.Message{Type: sse.Type("order")}
		message.AppendData(anOrder.Customer)
		err = errors.Join(session.Send(message), session.Flush())
	}
	return err
}
