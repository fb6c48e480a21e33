package connect

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// A Querier is a [*sql.DB], [*sql.Conn] or [*sql.Tx].
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Rows runs the query for each subscription, and sends what scan makes of each row.
// It moves to a row only when that is wanted; the driver may buffer more.
//
// It holds a connection until the stream ends, so stages below it that use the same
// pool need room there for another.
func Rows[T any](db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) flux.Flux[T] {
	check := fault.Check("Rows").Given("db", db != nil).Given("scan", scan != nil)
	return source(check, func(ctx context.Context, emit func(T) bool) (err error) {
		rows, err := db.QueryContext(ctx, query, args...)
		if err != nil {
			return blame(ctx, err)
		}
		defer func() { err = cmp.Or(err, blame(ctx, rows.Close())) }()
		for number := int64(1); rows.Next(); number++ {
			element, err := scan(rows)
			if err != nil {
				return blame(ctx, fmt.Errorf("connect: row %d: %w", number, err))
			}
			if !emit(element) {
				return nil
			}
		}
		return blame(ctx, rows.Err())
	})
}
