package interop

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/schedulers"
)

func postgres(t *testing.T) *sql.DB {
	url := os.Getenv("MILLRACE_TEST_POSTGRES")
	if url == "" {
		t.Skip("needs a server: make test-postgres")
	}
	db, err := sql.Open("pgx", url)
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func scanInt(rows *sql.Rows) (n int, err error) {
	err = rows.Scan(&n)
	return n, err
}

func TestPostgresKeepsTheTransactionOfAStreamThatLeavesEarly(t *testing.T) {
	db, enough := postgres(t), errors.New("enough")
	for name, leave := range map[string]func(context.Context, flux.Flux[int]) error{
		"Next": func(ctx context.Context, rows flux.Flux[int]) error {
			_, err := rows.Next().Block(ctx)
			return err
		},
		"while it reads ahead": func(ctx context.Context, rows flux.Flux[int]) error {
			_, err := rows.SubscribeOn(schedulers.BoundedElastic()).PublishOn(schedulers.Parallel()).TakeWhile(func(n int) bool { return n < 1000 }).BlockLast(ctx)
			return err
		},
		"by an error": func(ctx context.Context, rows flux.Flux[int]) error {
			if err := rows.ForEach(ctx, func(int) error { return enough }); !errors.Is(err, enough) {
				return errors.Join(errors.New("the error was lost"), err)
			}
			return nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			for range 30 {
				tx, err := db.BeginTx(t.Context(), nil)
				require.NoError(t, err)
				assert.NoError(t, leave(t.Context(), connect.Rows(tx, scanInt, "SELECT generate_series(1, 20000)")))
				require.NoError(t, tx.Commit())
			}
		})
	}
}

func TestPostgresCommitsAWriteWhoseRowsAreLeftEarly(t *testing.T) {
	db := postgres(t)
	db.SetMaxOpenConns(1) // a temporary table lasts only as long as its connection
	_, err := db.ExecContext(t.Context(), "CREATE TEMPORARY TABLE numbers (n int)")
	require.NoError(t, err)
	_, err = connect.Rows(db, scanInt, "INSERT INTO numbers SELECT generate_series(1, 1000000) RETURNING n").BlockFirst(t.Context())
	require.NoError(t, err)
	count, err := connect.Rows(db, scanInt, "SELECT count(*) FROM numbers").BlockFirst(t.Context())
	assert.NoError(t, err)
	assert.Equal(t, 1_000_000, count)
}

func TestPostgresStopsAQueryWhoseContextEnds(t *testing.T) {
	db := postgres(t)
	tx, err := db.BeginTx(t.Context(), nil)
	require.NoError(t, err)
	defer tx.Rollback() //nolint:errcheck // its connection is broken by then
	const stalls = "SELECT n FROM generate_series(1, 20000) n, pg_sleep(n / 20000 * 3600)"

	soon, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	_, err = connect.Rows(tx, scanInt, stalls).BlockLast(soon)
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	_, err = connect.Rows(db, scanInt, stalls).DoOnNext(func(int) { leave() }).BlockLast(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestPostgresAnswersANestedQueryOnAPoolOfOne(t *testing.T) {
	db := postgres(t)
	db.SetMaxOpenConns(1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	double := func(ctx context.Context, n int) (twice int, err error) {
		err = db.QueryRowContext(ctx, "SELECT 2 * $1::int", n).Scan(&twice)
		return twice, err
	}
	got, err := connect.Rows(db, scanInt, "SELECT generate_series(1, 20000)").MapAsync(double, 4).Take(3).ToSlice(ctx)
	require.NoError(t, err)
	assert.Equal(t, []int{2, 4, 6}, got)
}
