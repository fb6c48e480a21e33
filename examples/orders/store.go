package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

const (
	connections        = 4
	queuePerConnection = 64
)

var errNotFound = errors.New("not found")

type status string

const (
	paid    status = "paid"
	pending status = "pending" // the gateway gave no answer, so paying again is safe
)

type order struct {
	ID     int64  `json:"id"`
	Cents  int64  `json:"cents"`
	Status status `json:"status"`
}

// The sample orders are 1 to 1000, of as many dollars.
var setUpStatements = []string{
	`CREATE TABLE IF NOT EXISTS millrace_orders (id BIGINT PRIMARY KEY, cents BIGINT NOT NULL, status TEXT NOT NULL)`,
	`WITH RECURSIVE ids(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM ids WHERE id < 1000)
	 INSERT INTO millrace_orders SELECT id, id * 100, 'new' FROM ids WHERE true ON CONFLICT DO NOTHING`,
}

// A store runs its queries on a scheduler with one worker for each connection,
// so that the only queue is the bounded one.
type store struct {
	db        *sql.DB
	scheduler *schedulers.Pool
	folder    string // of the SQLite file, if there is one
}

func openStore(ctx context.Context, postgresURL string) (_ *store, err error) {
	s := &store{scheduler: schedulers.NewBoundedElastic("database", connections, queuePerConnection)}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	driver, source := "pgx", postgresURL
	if postgresURL == "" {
		if s.folder, err = os.MkdirTemp("", "orders"); err != nil {
			return nil, err
		}
		driver = "sqlite"
		source = filepath.Join(s.folder, "orders.db") + "?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(off)"
	}
	if s.db, err = sql.Open(driver, source); err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(connections)
	s.db.SetMaxIdleConns(connections)
	for _, statement := range setUpStatements {
		if _, err = s.db.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	slog.InfoContext(ctx, "database ready", "driver", driver)
	return s, nil
}

func (s *store) close() {
	s.scheduler.Close()
	if s.db != nil {
		s.db.Close()
	}
	if s.folder != "" {
		os.RemoveAll(s.folder)
	}
}

func (s *store) find(id int64) mono.Mono[order] {
	return mono.FromFunc(func(ctx context.Context) (order, error) {
		o := order{ID: id}
		err := s.db.QueryRowContext(ctx, `SELECT cents, status FROM millrace_orders WHERE id = $1`, id).Scan(&o.Cents, &o.Status)
		if errors.Is(err, sql.ErrNoRows) {
			err = fmt.Errorf("order %d: %w", id, errNotFound)
		}
		return o, err
	}).SubscribeOn(s.scheduler)
}

// setStatus reports whether it changed the order. One that is paid stays so.
func (s *store) setStatus(id int64, to status) mono.Mono[bool] {
	return mono.FromFunc(func(ctx context.Context) (bool, error) {
		result, err := s.db.ExecContext(ctx, `UPDATE millrace_orders SET status = $1 WHERE id = $2 AND status <> $3`, to, id, paid)
		if err != nil {
			return false, err
		}
		rows, err := result.RowsAffected()
		if rows > 0 {
			slog.InfoContext(ctx, "stored", "order", id, "status", to)
		}
		return rows > 0, err
	}).SubscribeOn(s.scheduler)
}
