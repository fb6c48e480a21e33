package guide_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func inTransaction[T any](db *sql.DB, work func(*sql.Tx) mono.Mono[T]) mono.Mono[T] {
	begin := mono.Go(func(ctx context.Context) (*sql.Tx, error) {
		txCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
		stop := context.AfterFunc(ctx, cancel)
		tx, err := db.BeginTx(txCtx, nil)
		if !stop() {
			return nil, context.Cause(ctx)
		}
		return tx, err
	})
	return mono.UsingWhen(begin, work,
		func(tx *sql.Tx, outcome error) mono.Mono[struct{}] {
			return mono.FromRunnable(func(context.Context) error {
				if outcome != nil {
					return tx.Rollback()
				}
				return tx.Commit()
			}).SubscribeOn(schedulers.Goroutines())
		})
}

func Example_transaction() {
	db := sql.OpenDB(printingDriver{})
	defer db.Close()
	for _, work := range []mono.Mono[int]{mono.Just(1), mono.Error[int](errNoOrder)} {
		fmt.Println(inTransaction(db, func(*sql.Tx) mono.Mono[int] { return work }).Block(ctx))
	}
	// Output:
	// commit
	// 1 <nil>
	// roll back
	// 0 no such order
}

func TestTheWaitForATransactionEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := sql.OpenDB(printingDriver{})
		defer db.Close()
		db.SetMaxOpenConns(1)
		only, err := db.Conn(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer only.Close()

		soon, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err = inTransaction(db, func(*sql.Tx) mono.Mono[int] { return mono.Just(1) }).Block(soon)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the deadline", err)
		}
	})
}

// A printingDriver is a database that only says how its transactions end.
type printingDriver struct{ driver.Conn }

func (d printingDriver) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d printingDriver) Begin() (driver.Tx, error)                    { return d, nil }
func (printingDriver) Driver() driver.Driver                          { return nil }
func (printingDriver) Close() error                                   { return nil }

func (printingDriver) Commit() error {
	_, err := fmt.Println("commit")
	return err
}

func (printingDriver) Rollback() error {
	_, err := fmt.Println("roll back")
	return err
}
