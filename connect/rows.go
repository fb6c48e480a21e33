package connect

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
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
		var hasRow atomic.Bool
		leave := sync.OnceFunc(func() { leaveQuery(db, hasRow.Load(), context.Cause(ctx), cancel) })
		defer context.AfterFunc(ctx, leave)()

		rows, err := db.QueryContext(queryCtx, query, args...)
		if err != nil {
			return explain(err)
		}
		defer rows.Close()
		for number := int64(1); rows.Next(); number++ {
			if number == 1 {
				hasRow.Store(true)
			}
			element, err := scan(rows)
			if err == nil && emit(element) || isSkip(err) && ctx.Err() == nil {
				continue
			}
			leave()
			if err != nil {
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

// leaveQuery decides whether a stream that ends early cancels its query.
func leaveQuery(db Querier, hasRow bool, cause error, cancel func()) {
	_, pooled := db.(*sql.DB)
	switch {
	case !hasRow, errors.Is(cause, context.DeadlineExceeded), errors.Is(cause, millrace.ErrTimeout):
		cancel()
	case pooled:
		time.AfterFunc(pooledCloseWait, cancel)
	}
}
