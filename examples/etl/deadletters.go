package main

import (
	"bufio"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"os"

	"github.com/millrace-go/millrace/connect"
)

type deadLetter struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// exportDeadLetters replaces the file with all those of the ledger, and counts them.
// Appending to it as the job runs could repeat one after a crash.
func (l ledger) exportDeadLetters(path string) (count int, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	buffered := bufio.NewWriter(file)
	encoder := json.NewEncoder(buffered)
	scan := func(rows *sql.Rows) (d deadLetter, err error) {
		err = rows.Scan(&d.Line, &d.Reason, &d.Text)
		return d, err
	}
	err = connect.Rows(l, scan, `SELECT line, reason, text FROM dead_letters ORDER BY rowid`).ForEach(context.Background(), func(d deadLetter) error {
		count++
		return encoder.Encode(d)
	})
	return count, errors.Join(err, buffered.Flush(), file.Close())
}
