package connect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// pooledCloseWait is how long the rest of a result may take to close before it is
// cheaper to cancel the query, and let the pool replace the connection.
const pooledCloseWait = 250 * time.Millisecond

// A Querier is a [*sql.DB], [*sql.Conn] or [*sql.Tx].
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Rows runs the query for each subscription, and sends what scan makes of each row,
// unless that is [millrace.ErrSkip]. It moves to a row only when that is wanted; the
// driver may buffer more.
//
// It holds a connection until the stream ends, so stages below it that use the same
// pool need room there for another.
//
// Drivers such as pgx break the connection of a cancelled query. So a stream that is
// cancelled after its first row closes the rows instead, which keeps the connection
// and its transaction. A deadline or a Timeout cancels the query.
func Rows[T any](db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) flux.Flux[T] {
	return pull(fault.Check("Rows").NotNil("db", db).Given("scan", scan != nil), nil, func(context.Context) cursor[T] {
		return &rowCursor[T]{db: db, scan: scan, query: query, args: args}
	})
}

type rowCursor[T any] struct {
	db    Querier
	scan  func(*sql.Rows) (T, error)
	query string
	args  []any

	rows    *sql.Rows
	number  atomic.Int64
	ctx     context.Context // the stream's
	cancel  func()          // ends the query's context
	unwatch func() bool
}

func (c *rowCursor[T]) next(ctx context.Context) (element T, ok bool, err error) {
	if c.rows == nil {
		if c.rows, err = c.db.QueryContext(c.queryContext(ctx), c.query, c.args...); err != nil { //nolint:rowserrcheck // below
			return element, false, err
		}
	}
	for c.rows.Next() {
		number := c.number.Add(1)
		if element, err = c.scan(c.rows); err == nil {
			return element, true, nil
		}
		if !isSkip(err) || ctx.Err() != nil {
			return element, false, fmt.Errorf("connect: row %d: %w", number, err)
		}
	}
	return element, false, cmp.Or(c.rows.Err(), c.rows.Close())
}

// queryContext has the values and the deadline of ctx, but is cancelled only by leave.
func (c *rowCursor[T]) queryContext(ctx context.Context) (query context.Context) {
	if deadline, ok := ctx.Deadline(); ok {
		query, c.cancel = context.WithDeadline(context.WithoutCancel(ctx), deadline)
	} else {
		query, c.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	c.ctx = ctx
	c.unwatch = context.AfterFunc(ctx, c.leave)
	return query
}

// leave decides whether a stream that ends early cancels its query.
func (c *rowCursor[T]) leave() {
	cause := context.Cause(c.ctx)
	_, pooled := c.db.(*sql.DB)
	switch {
	case c.number.Load() == 0, errors.Is(cause, context.DeadlineExceeded), errors.Is(cause, millrace.ErrTimeout):
		c.cancel()
	case pooled:
		time.AfterFunc(pooledCloseWait, c.cancel)
	}
}

func (c *rowCursor[T]) close() {
	if c.cancel == nil {
		return
	}
	defer c.cancel()
	if c.unwatch() {
		c.leave()
	}
	if c.rows != nil {
		_ = c.rows.Close() // next has returned the error, or it is about rows that nobody wants
	}
}
