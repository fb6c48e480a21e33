package main

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"

	_ "modernc.org/sqlite" // the driver
)

const schema = `
	CREATE TABLE IF NOT EXISTS payments (
		seq        INTEGER PRIMARY KEY, -- within an account, the order of the input
		id         TEXT NOT NULL UNIQUE,
		account    TEXT NOT NULL,
		cents      INTEGER NOT NULL,
		currency   TEXT NOT NULL,
		euro_cents INTEGER NOT NULL);
	CREATE TABLE IF NOT EXISTS dead_letters (
		line   INTEGER NOT NULL,
		reason TEXT NOT NULL,
		text   TEXT NOT NULL);
	CREATE TABLE IF NOT EXISTS handled ( -- the rows that are in one of the two above
		line INTEGER,
		sum  INTEGER,
		PRIMARY KEY (line, sum)) WITHOUT ROWID;
	CREATE TABLE IF NOT EXISTS positions (
		input TEXT PRIMARY KEY,
		line  INTEGER NOT NULL,
		sum   INTEGER NOT NULL)`

// A ledger records each row once. A run that was killed leaves rows past its position,
// which the next one brings again; the table handled turns those away.
type ledger struct {
	*sql.DB
	counts *tally
}

func openLedger(path string, counts *tally) (ledger, error) {
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+"?_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)")
	if err != nil {
		return ledger{}, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, and waiting here needs no polling
	if _, err := db.Exec(schema); err != nil {
		return ledger{}, errors.Join(err, db.Close())
	}
	return ledger{db, counts}, nil
}

// position returns how far the input has been loaded, which at first is the zero position.
func (l ledger) position(input string) (p position, err error) {
	err = l.QueryRow(`SELECT line, sum FROM positions WHERE input = ?`, input).Scan(&p.line, &p.sum)
	if errors.Is(err, sql.ErrNoRows) {
		return p, nil
	}
	return p, err
}

func (l ledger) commit(input string, p position) error {
	_, err := l.Exec(`INSERT OR REPLACE INTO positions VALUES (?, ?, ?)`, input, p.line, p.sum)
	return err
}

// store writes the batch. A row whose id is there already becomes a dead letter.
func (l ledger) store(batch []*row) error { return l.record(batch, nil) }

func (l ledger) bury(r *row, reason error) error { return l.record([]*row{r}, reason) }

// record writes rows in one transaction, as dead letters if there is a rejection. It takes
// no ctx: a batch is quick, and a commit that was interrupted may or may not have happened.
func (l ledger) record(rows []*row, rejection error) error {
	tx, err := l.Begin()
	if err != nil {
		return fmt.Errorf("%w: %w", errLedger, err)
	}
	defer tx.Rollback() //nolint:errcheck // it only matters after another error
	t := transaction{Tx: tx, prepared: map[string]*sql.Stmt{}}
	var stored, dead, earlier int64
	for _, r := range rows {
		reason := rejection
		if !t.insert(`INSERT INTO handled VALUES (?, ?) ON CONFLICT DO NOTHING`, r.line, r.sum) {
			earlier++
			continue
		}
		if reason == nil {
			if t.insert(`INSERT INTO payments VALUES (NULL, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`, r.ID, r.Account, *r.Cents, r.Currency, r.euroCents) {
				stored++
				continue
			}
			reason = fmt.Errorf("the id %q is stored already", r.ID)
		}
		t.insert(`INSERT INTO dead_letters VALUES (?, ?, ?)`, r.line, reason.Error(), r.text)
		dead++
	}
	if t.err == nil {
		t.err = tx.Commit()
	}
	if t.err != nil {
		return fmt.Errorf("%w: %w", errLedger, t.err)
	}
	l.counts.stored.Add(stored)
	l.counts.dead.Add(dead)
	l.counts.earlier.Add(earlier)
	return nil
}

// A transaction prepares each statement once, and does nothing after its first error.
type transaction struct {
	*sql.Tx
	prepared map[string]*sql.Stmt
	err      error
}

// insert reports whether the statement added a row.
func (t *transaction) insert(statement string, args ...any) bool {
	if t.err == nil && t.prepared[statement] == nil {
		t.prepared[statement], t.err = t.Prepare(statement)
	}
	if t.err != nil {
		return false
	}
	result, err := t.prepared[statement].Exec(args...)
	var added int64
	if err == nil {
		added, err = result.RowsAffected()
	}
	t.err = err
	return added > 0
}
