package connect_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/millrace-go/millrace/connect"
	streamctx "github.com/millrace-go/millrace/context"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var errDown = errors.New("down")

// strict returns a context in which an error with nowhere to go fails the test.
func strict(t *testing.T) context.Context {
	return streamctx.WithDroppedErrorHook(t.Context(), func(_ context.Context, err error) { t.Errorf("dropped error: %v", err) })
}

func text(s string) connect.Input {
	return func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(s)), nil }
}

// A spy counts what is done to a reader.
type spy struct {
	io.Reader
	closeErr     error
	read, closed atomic.Int64
}

func (s *spy) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	s.read.Add(int64(n))
	return n, err
}

func (s *spy) Close() error {
	s.closed.Add(1)
	return s.closeErr
}

// A series is a database that answers any query with the numbers from 1 to its
// first argument, and then with failure if that is set.
type series struct {
	driver.Conn
	failure       error
	moved, closed atomic.Int64
}

func (s *series) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (s *series) Driver() driver.Driver                        { return nil }
func (s *series) Close() error                                 { return nil }

func (s *series) QueryContext(_ context.Context, _ string, args []driver.NamedValue) (driver.Rows, error) {
	last, ok := args[0].Value.(int64)
	if !ok {
		return nil, errDown
	}
	return &seriesRows{series: s, last: last}, nil
}

type seriesRows struct {
	*series
	at, last int64
}

func (r *seriesRows) Columns() []string { return []string{"n"} }

func (r *seriesRows) Close() error {
	r.closed.Add(1)
	return nil
}

func (r *seriesRows) Next(row []driver.Value) error {
	if r.at == r.last {
		if r.failure != nil {
			return r.failure
		}
		return io.EOF
	}
	r.moved.Add(1)
	r.at++
	row[0] = r.at
	return nil
}

func scanInt(rows *sql.Rows) (n int, err error) {
	err = rows.Scan(&n)
	return n, err
}
