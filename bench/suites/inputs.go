package suites

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing/fstest"
)

// What the connectors read. Each input has n elements, and takes next to no time.

type order struct {
	ID       int    `json:"id"`
	Customer string `json:"customer"`
}

const orderLine = `{"id":12345,"customer":"Northwind Traders"}` + "\n"

var (
	anOrder       = order{12345, "Northwind Traders"}
	orderRequest  = &http.Request{Method: http.MethodGet, URL: &url.URL{Scheme: "http", Host: "orders.invalid"}}
	allOrderLines = sync.OnceValue(func() string { return strings.Repeat(orderLine, mostElements) })
)

func orderLines(n int) io.Reader { return strings.NewReader(allOrderLines()[:n*len(orderLine)]) }

// An orderServer answers any request with so many lines, without a network.
type orderServer int

func (n orderServer) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(orderLines(int(n)))}, nil
}

// ones answers any query with as many rows of 1 as its argument says.
var ones = sql.OpenDB(onesDatabase{})

type onesDatabase struct{ driver.Conn }

func (d onesDatabase) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (onesDatabase) Driver() driver.Driver                          { return nil }
func (onesDatabase) Close() error                                   { return nil }

func (onesDatabase) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	n, _ := args[0].Value.(int64)
	return &onesRows{left: n}, nil
}

type onesRows struct{ left int64 }

func (*onesRows) Columns() []string { return []string{"one"} }
func (*onesRows) Close() error      { return nil }

func (r *onesRows) Next(row []driver.Value) error {
	if r.left--; r.left < 0 {
		return io.EOF
	}
	row[0] = int64(1)
	return nil
}

var pageOfOnes = slices.Repeat([]int{1}, 100)

func pagesOfOnes(n int) func(context.Context, int) ([]int, int, error) {
	return func(_ context.Context, offset int) ([]int, int, error) {
		if next := offset + len(pageOfOnes); next < n {
			return pageOfOnes, next, nil
		}
		return pageOfOnes[:n-offset], 0, nil
	}
}

func seqOfOnes(n int) iter.Seq2[int, error] {
	return func(yield func(int, error) bool) {
		for range n {
			if !yield(1, nil) {
				return
			}
		}
	}
}

// A flatFS has so many entries: its root, and one file over and over.
type flatFS int

var oneFile = fstest.MapFS{"file": {}}

func (flatFS) Open(name string) (fs.File, error) { return oneFile.Open(name) }

func (n flatFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := oneFile.ReadDir(name)
	return slices.Repeat(entries, int(n)-1), err
}

// An rxItem has the shape of RxGo's Item.
type rxItem struct {
	V any
	E error
}

func rxItems(n, buffer int) <-chan rxItem {
	items := make(chan rxItem, buffer)
	go func() {
		defer close(items)
		for range n {
			items <- rxItem{V: 1}
		}
	}()
	return items
}
