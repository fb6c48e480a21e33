package suites

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/millrace-go/millrace/bench/measure"
	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

func readers() []measure.Case {
	type stream = flux.Flux[int]
	allOrderLines() // before the clock runs
	return []measure.Case{
		reading("Lines",
			func(n int) stream { return connect.Lines(connect.Reader(orderLines(n))).Map(one) },
			func(n int) (int, error) { return scanLines(orderLines(n), keepText) }),
		reading("JSONLines",
			func(n int) stream { return connect.JSONLines[order](connect.Reader(orderLines(n))).Map(one) },
			func(n int) (int, error) { return scanLines(orderLines(n), decodeOrder) }),
		reading("Chunks", func(n int) stream { return connect.Chunks(connect.Reader(orderLines(n)), len(orderLine)).Map(one) }, chunksLoop),
		reading("Lines of an HTTP Body", func(n int) stream {
			return connect.Lines(connect.Body(&http.Client{Transport: orderServer(n)}, orderRequest)).Map(one)
		}, bodyLoop),
		reading("Rows", func(n int) stream { return connect.Rows(ones, scanInt, "", n) }, rowsLoop),
		reading("Pages", func(n int) stream { return connect.Pages(pagesOfOnes(n)) }, pagesLoop),
		reading("Walk", func(n int) stream { return connect.Walk(flatFS(n), ".").Map(one) }, walkLoop),
		reading("FromSeq2", func(n int) stream { return connect.FromSeq2(seqOfOnes(n)) }, seqLoop),
		reading("FromChan", func(n int) stream { return flux.FromChan(work.ChannelRange(n)).Map(one) },
			func(n int) (int, error) { return countReceived(work.ChannelRange(n)), nil }),
		reading("FromRxGo", func(n int) stream {
			return connect.FromRxGo[int](func(context.Context) *rxObservable { return new(rxObservable(n)) })
		}, func(n int) (int, error) { return countReceived(rxItems(n, work.ChannelSize)), nil }),
	}
}

// An rxObservable has the shape of RxGo's Observable, and so many items.
type rxObservable int

func (n *rxObservable) Observe(...struct{}) <-chan rxItem { return rxItems(int(*n), work.ChannelSize) }

// kept makes a loop allocate what a stream has to hand on.
var kept struct {
	text  string
	chunk []byte
}

func keepText(line []byte) error { kept.text = string(line); return nil }

func decodeOrder(line []byte) error { return json.Unmarshal(line, new(order)) }

func scanLines(r io.Reader, use func([]byte) error) (count int, err error) {
	lines := bufio.NewScanner(r)
	for ; lines.Scan(); count++ {
		if err := use(lines.Bytes()); err != nil {
			return count, err
		}
	}
	return count, lines.Err()
}

func chunksLoop(n int) (count int, err error) {
	for r := orderLines(n); ; count++ {
		kept.chunk = make([]byte, len(orderLine))
		if _, err := r.Read(kept.chunk); errors.Is(err, io.EOF) {
			return count, nil
		} else if err != nil {
			return count, err
		}
	}
}

func bodyLoop(n int) (int, error) {
	response, err := (&http.Client{Transport: orderServer(n)}).Do(orderRequest)
	if err != nil {
		return 0, err
	}
	count, err := scanLines(response.Body, keepText)
	return count, errors.Join(err, response.Body.Close())
}

func scanInt(rows *sql.Rows) (v int, err error) {
	err = rows.Scan(&v)
	return v, err
}

func rowsLoop(n int) (sum int, err error) {
	rows, err := ones.QueryContext(context.Background(), "", n)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		v, err := scanInt(rows)
		if err != nil {
			return sum, err
		}
		sum += v
	}
	return sum, rows.Err()
}

func pagesLoop(n int) (sum int, err error) {
	for fetch, cursor := pagesOfOnes(n), 0; ; {
		var page []int
		page, cursor, err = fetch(context.Background(), cursor)
		for _, v := range page {
			sum += v
		}
		if err != nil || cursor == 0 {
			return sum, err
		}
	}
}

func walkLoop(n int) (count int, err error) {
	err = fs.WalkDir(flatFS(n), ".", func(_ string, _ fs.DirEntry, err error) error { count++; return err })
	return count, err
}

func seqLoop(n int) (sum int, err error) {
	for v, err := range seqOfOnes(n) {
		if err != nil {
			return sum, err
		}
		sum += v
	}
	return sum, nil
}

func countReceived[T any](ch <-chan T) (count int) {
	for range ch {
		count++
	}
	return count
}
