package main

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
)

var errDown = errors.New("down")

// A trial is a job on a database of its own, with calls that take virtual time.
type trial struct {
	job
	books ledger
}

func newTrial(t *testing.T) *trial {
	books, err := openLedger(":memory:", new(tally))
	require.NoError(t, err)
	t.Cleanup(func() { books.Close() })
	j := books.job("input")
	j.enrich = func(ctx context.Context, r *row) (*row, error) {
		time.Sleep(time.Duration(r.line*r.line%97) * time.Millisecond)
		return toEuros(ctx, r)
	}
	return &trial{j, books}
}

// contents returns the payments, with their ids as their lines, and the dead letters.
func contents(t *testing.T, books ledger) (stored []*row, letters []deadLetter) {
	stored, err := connect.Rows(books, func(rows *sql.Rows) (*row, error) {
		r := new(row)
		return r, rows.Scan(&r.line, &r.ID, &r.Account, &r.euroCents)
	}, "SELECT CAST(id AS INTEGER), id, account, euro_cents FROM payments ORDER BY seq").ToSlice(t.Context())
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "dead")
	_, err = books.exportDeadLetters(file)
	require.NoError(t, err)
	letters, err = connect.JSONLines[deadLetter](connect.File(file)).ToSlice(t.Context())
	require.NoError(t, err)
	return stored, letters
}

func payments(n int) io.Reader {
	var input bytes.Buffer
	for line := 1; line <= n; line++ {
		input.WriteString(paymentAt(line))
	}
	return &input
}

func TestASecondRunFinishesTheJobHoweverTheFirstEnded(t *testing.T) {
	const rows = 1500
	for name, test := range map[string]struct {
		stopAfter time.Duration
		spoil     func(*job, *io.Reader)
		want      error
	}{
		"completion": {time.Hour, func(*job, *io.Reader) {}, nil},
		"drain":      {time.Second, func(*job, *io.Reader) {}, nil},
		"read error": {time.Hour, func(_ *job, in *io.Reader) { *in = io.MultiReader(*in, iotest.ErrReader(errDown)) }, errDown},
		"store error": {time.Hour, func(j *job, _ *io.Reader) {
			j.store = func([]*row) error { return errLedger }
		}, errLedger},
		"dead letter error": {time.Hour, func(j *job, _ *io.Reader) {
			j.bury = func(*row, error) error { return errDown }
		}, errDown},
		"commit error": {time.Hour, func(j *job, _ *io.Reader) {
			j.commit = func(position) error { return errDown }
		}, errDown},
		"enrichment outlasts the grace": {time.Second, func(j *job, _ *io.Reader) {
			j.enrich = func(ctx context.Context, _ *row) (*row, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
		}, millrace.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				trial, input := newTrial(t), payments(rows)
				first := trial.job
				test.spoil(&first, &input)
				stop, cancel := context.WithTimeout(t.Context(), test.stopAfter)
				defer cancel()
				assert.ErrorIs(t, first.run(stop, connect.Reader(input), position{}), test.want)

				done, err := trial.books.position("input")
				require.NoError(t, err)
				if test.want == nil {
					assert.Equal(t, trial.counts.read.Load(), done.line)
				}
				require.NoError(t, trial.run(t.Context(), connect.Reader(payments(rows)), done))
				stored, letters := contents(t, trial.books)
				assert.Equal(t, rows, requireAccounted(t, stored, letters))
			})
		})
	}
}

func TestALoneRowIsStoredWhileTheInputIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := newTrial(t)
		r, w := io.Pipe()
		go func() {
			defer w.Close()
			fmt.Fprint(w, paymentAt(1))
			time.Sleep(2 * batchWait)
			assert.EqualValues(t, 1, job.counts.stored.Load())
		}()
		assert.NoError(t, job.run(t.Context(), connect.Reader(r), position{}))
	})
}

func TestBadRowsGetTheirReason(t *testing.T) {
	for line, want := range map[string]string{
		`null`:                                 `"id" is missing`,
		`{"id":"a"}`:                           `"account" is missing`,
		`{"id":"a","account":"b"}`:             `"cents" is missing`,
		`{"id":"a","account":"b","cents":1.5}`: `/cents`,
		`{"id":"a","account":"b","cents":1}`:   `no rate for the currency ""`,
		`{"id":"a","account":"b","cents":-2000000000000}`: `beyond`,
		strings.Repeat("x", 3*maxLineBytes):               `longer than 65536 bytes`,
	} {
		synctest.Test(t, func(t *testing.T) {
			job := newTrial(t)
			require.NoError(t, job.run(t.Context(), connect.Reader(strings.NewReader("\n"+line+"\n"+paymentAt(3))), position{}))
			_, letters := contents(t, job.books)
			require.Len(t, letters, 1)
			assert.EqualValues(t, 2, letters[0].Line)
			assert.Contains(t, letters[0].Reason, want)
			assert.Equal(t, "2 read, 1 stored, 1 dead letters", job.counts.String())
		})
	}
}

// paymentAt returns a line whose id is its number. Two in a hundred are bad.
func paymentAt(line int) string {
	currency := "USD"
	switch line % 100 {
	case 17:
		return "not JSON\n"
	case 42:
		currency = "XYZ"
	}
	return fmt.Sprintf(`{"id":"%d","account":"a%d","cents":%d,"currency":%q}`+"\n", line, line/3%50, line, currency)
}

// requireAccounted checks that each line up to the last one read is in exactly one
// place, and that each account is in order. It returns how many were read.
func requireAccounted(t *testing.T, stored []*row, letters []deadLetter) (read int) {
	t.Helper()
	var lines []int64
	latest := map[string]int64{}
	for _, r := range stored {
		require.Greater(t, r.line, latest[r.Account], "the order of account %s", r.Account)
		latest[r.Account], lines = r.line, append(lines, r.line)
	}
	for _, letter := range letters {
		require.Contains(t, []int64{17, 42}, letter.Line%100, "a good row was not stored: %v", letter)
		lines = append(lines, letter.Line)
	}
	require.NotEmpty(t, lines)
	slices.Sort(lines)
	for i, line := range lines {
		require.EqualValues(t, i+1, line)
	}
	return len(lines)
}
