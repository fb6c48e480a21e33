package connect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// A Querier is a [*sql.DB], [*sql.Conn] or [*sql.Tx].
type Querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// Rows runs the query for each subscription, and sends what scan makes of each row,
// unless that is [millrace.ErrSkip]. It moves to a row only when that is wanted; the
// driver may buffer more.
//
// It holds a connection until it has read the last row. If such streams hold every connection
// of a [*sql.DB] and a query waits, as one in a stage below would, a stream that stands
// still reads ahead to free its own: up to 100,000 rows for each second that it has stood.
//
// Drivers such as pgx break the connection of a cancelled query, and a cancelled statement
// may not commit. So a stream that leaves after its first row, as at a Take, closes the rows
// instead. A deadline or a Timeout cancels the query. On a [*sql.DB], which replaces its
// connections, so does the end of the subscriber's context.
func Rows[T any](db Querier, scan func(*sql.Rows) (T, error), query string, args ...any) flux.Flux[T] {
	check := fault.Check("Rows").NotNil("db", db).Given("scan", scan != nil)
	return source(check, func(ctx context.Context, emit func(T) bool) error {
		explain := func(err error) error {
			if deadline, ok := ctx.Deadline(); err != nil && ok && !time.Now().Before(deadline) {
				<-ctx.Done() // the query's own timer was first
			}
			return blame(ctx, err)
		}
		queryCtx, cancel := withDeadlineOf(ctx)
		defer cancel()
		result := &rowReader[T]{ctx: ctx, scan: scan}
		defer context.AfterFunc(ctx, func() {
			if result.moved.Load() == 0 || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				cancel()
			}
		})()
		pool, pooled := db.(*sql.DB)
		var before sql.DBStats
		if pooled {
			defer context.AfterFunc(subscriberContext(ctx), cancel)()
			before = pool.Stats()
		}

		rows, err := db.QueryContext(queryCtx, query, args...) //nolint:rowserrcheck // the rowReader does
		if err != nil {
			return explain(err)
		}
		defer rows.Close()
		result.rows = rows
		next := result.next
		if before.MaxOpenConnections > 0 {
			ahead := newRowBuffer(result, holdConnection(pool, before.WaitCount))
			defer ahead.stop(func(unsent T) { emit(unsent) }) // which discards it, for the stream has stopped
			next = ahead.next
		}
		for {
			element, ok, err := next()
			if !ok || !emit(element) {
				return explain(err)
			}
		}
	})
}

// A rowReader makes elements of a result.
type rowReader[T any] struct {
	ctx   context.Context
	rows  *sql.Rows
	scan  func(*sql.Rows) (T, error)
	moved atomic.Int64
}

// next returns false at the end, or if the stream stops while rows are being skipped.
func (r *rowReader[T]) next() (element T, ok bool, err error) {
	for r.rows.Next() {
		number := r.moved.Add(1)
		element, err = r.scan(r.rows)
		switch {
		case err == nil:
			return element, true, nil
		case !isSkip(err):
			return element, false, fmt.Errorf("connect: row %d: %w", number, err)
		case r.ctx.Err() != nil:
			return element, false, nil
		}
	}
	return element, false, cmp.Or(r.rows.Err(), r.rows.Close())
}

// withDeadlineOf returns a context with the values and the deadline of ctx, but not its cancellation.
func withDeadlineOf(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithDeadline(context.WithoutCancel(ctx), deadline)
	}
	return context.WithCancel(context.WithoutCancel(ctx))
}

// subscriberContext returns what ctx is when no stage cancels it.
func subscriberContext(ctx context.Context) context.Context {
	if sc, ok := ctx.(*scope.Scope); ok {
		return sc.Values()
	}
	return ctx
}
