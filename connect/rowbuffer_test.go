package connect_test

import (
	"context"
	"database/sql"
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

func limitedPool(t *testing.T, table *series, connections int) *sql.DB {
	db := sql.OpenDB(table)
	t.Cleanup(func() { db.Close() })
	db.SetMaxOpenConns(connections)
	return db
}

// echoVia returns its argument, once it has had a connection of db.
func echoVia(db *sql.DB) func(context.Context, int) (int, error) {
	return func(ctx context.Context, n int) (int, error) {
		return n, db.QueryRowContext(ctx, "", 1).Scan(new(int))
	}
}

func TestAStageBelowRowsMayQueryAFullPool(t *testing.T) {
	const count = 3000 // more than the first look reads
	type numbers = flux.Flux[int]
	want, err := flux.Range(1, count).ToSlice(t.Context())
	require.NoError(t, err)
	for name, nest := range map[string]func(*sql.DB, numbers) numbers{
		"TryMap":   func(db *sql.DB, f numbers) numbers { return f.TryMap(echoVia(db)) },
		"MapAsync": func(db *sql.DB, f numbers) numbers { return f.MapAsync(echoVia(db), 4) },
		"Rows": func(db *sql.DB, f numbers) numbers {
			return f.ConcatMap(func(n int) numbers { return connect.Rows(db, scanInt, "", 1).Map(func(int) int { return n }) })
		},
		"zip": func(_ *sql.DB, f numbers) numbers { return f.ZipWith(f, func(a, b int) int { return max(a, b) }) },
	} {
		for _, streams := range []int{1, 3} {
			t.Run(fmt.Sprint(name, streams), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					db := limitedPool(t, new(series), streams)
					ctx, cancel := context.WithTimeout(strict(t), time.Minute)
					defer cancel()
					rows := connect.Rows(db, func(rows *sql.Rows) (int, error) {
						n, err := scanInt(rows)
						if n == 1 {
							time.Sleep(time.Second) // so every stream has its connection before any wants a second
						}
						return n, err
					}, "", count)
					all, err := flux.Range(0, streams).MapAsync(func(ctx context.Context, _ int) ([]int, error) { return nest(db, rows).ToSlice(ctx) }, streams).ToSlice(ctx)
					require.NoError(t, err)
					for _, got := range all {
						assert.Equal(t, want, got)
					}
					assert.Zero(t, db.Stats().InUse)
				})
			})
		}
	}
}

func TestRowsThatWereReadAheadComeBeforeAFailure(t *testing.T) {
	var panicked *millrace.PanicError
	for name, test := range map[string]struct {
		third  func() error
		driver error
		check  func(error) bool
	}{
		"driver": {func() error { return millrace.ErrSkip }, errDown, func(err error) bool { return assert.ErrorIs(t, err, errDown) }},
		"scan":   {func() error { return errDown }, nil, func(err error) bool { return assert.ErrorContains(t, err, "row 3: down") }},
		"panic":  {func() error { panic("oops") }, nil, func(err error) bool { return assert.ErrorAs(t, err, &panicked) }},
		"Goexit": {func() error { runtime.Goexit(); return nil }, nil, func(err error) bool { return assert.ErrorAs(t, err, &panicked) }},
	} {
		synctest.Test(t, func(t *testing.T) {
			db := limitedPool(t, &series{failure: test.driver}, 1)
			got, err := connect.Rows(db, func(rows *sql.Rows) (int, error) {
				n, err := scanInt(rows)
				if n == 3 {
					err = test.third()
				}
				return n, err
			}, "", 3).TryMap(echoVia(db)).ToSlice(strict(t))
			assert.Equal(t, []int{1, 2}, got, name)
			test.check(err)
		})
	}
}

func TestRowsThatWereReadAheadAreDiscardedWhenTheStreamLeaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := limitedPool(t, new(series), 1)
		var discarded []int
		got, err := connect.Rows(db, scanInt, "", 5).TryMap(echoVia(db)).Take(2).
			DoOnDiscard(func(n int) { discarded = append(discarded, n) }).ToSlice(strict(t))
		require.NoError(t, err)
		assert.Equal(t, []int{1, 2}, got)
		assert.Equal(t, []int{3, 4, 5}, discarded)
	})
}

func TestASlowStreamReadsAheadOnlyForAWantedConnectionAndWithinABound(t *testing.T) {
	for name, test := range map[string]struct {
		connections, others int
		most                int64
	}{
		"nobody waits":        {1, 0, 0},
		"others hold theirs":  {2, 2, 0},
		"another query waits": {1, 1, 10_000},
	} {
		synctest.Test(t, func(t *testing.T) {
			table := new(series)
			db := limitedPool(t, table, test.connections)
			ctx, cancel := context.WithCancel(strict(t))
			defer cancel()
			var most atomic.Int64
			require.NoError(t, connect.Rows(db, scanInt, "", 1_000_000).Take(20).ForEach(ctx, func(n int) error {
				for ; test.others > 0; test.others-- {
					go func() {
						if conn, err := db.Conn(ctx); err == nil {
							<-ctx.Done()
							conn.Close()
						}
					}()
				}
				time.Sleep(100 * time.Millisecond)
				most.Store(max(most.Load(), table.moved.Load()-int64(n)))
				return nil
			}))
			assert.LessOrEqual(t, most.Load(), test.most, name)
		})
	}
}
