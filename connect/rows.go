package connect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/scope"
)

// stallNotice is how long a stream on a pool of one may stand still before the likely cause is logged.
const stallNotice = 5 * time.Second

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
		pool, pooled := db.(*sql.DB)
		var moved atomic.Int64
		defer context.AfterFunc(ctx, func() {
			if moved.Load() == 0 || errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
				cancel()
			}
		})()
		if pooled {
			defer context.AfterFunc(subscriberContext(ctx), cancel)()
		}

		rows, err := db.QueryContext(queryCtx, query, args...)
		if err != nil {
			return explain(err)
		}
		defer rows.Close()
		if pooled && pool.Stats().MaxOpenConnections == 1 {
			defer watchOnlyConnection(ctx, pool, &moved)()
		}
		for rows.Next() {
			number := moved.Add(1)
			element, err := scan(rows)
			if err == nil && emit(element) || isSkip(err) && ctx.Err() == nil {
				continue
			}
			if unlessSkip(err) != nil {
				return explain(fmt.Errorf("connect: row %d: %w", number, err))
			}
			return nil
		}
		return explain(cmp.Or(rows.Err(), rows.Close()))
	})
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

// watchOnlyConnection logs once if the stream stands still while somebody has asked for its
// connection. That is no error, since database/sql does not tell who: it may be another request.
func watchOnlyConnection(ctx context.Context, pool *sql.DB, moved *atomic.Int64) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	waits := pool.Stats().WaitCount
	go func() {
		for seen := int64(1); ; seen = moved.Load() {
			select {
			case <-ctx.Done():
				return
			case <-time.After(stallNotice):
			}
			if moved.Load() == seen && pool.Stats().WaitCount > waits && ctx.Err() == nil { // a wait after the end is not for this stream
				slog.WarnContext(ctx, "millrace: Rows holds the only connection of its pool, and may be stuck",
					"cause", "a stage below it may be waiting for that connection; collect the rows first, or raise SetMaxOpenConns")
				return
			}
		}
	}()
	return stop
}
