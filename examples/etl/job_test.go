package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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

// A trial is a job with stand-ins that take virtual time.
type trial struct {
	job
	stored  []*row
	letters bytes.Buffer
}

func newTrial() *trial {
	t, counts := new(trial), new(tally)
	t.job = job{dead: &deadLetters{to: &t.letters, counts: counts}, counts: counts, grace: time.Minute}
	t.enrich = func(ctx context.Context, r *row) (*row, error) {
		time.Sleep(time.Duration(r.Number*r.Number%97) * time.Millisecond)
		return toEuros(ctx, r)
	}
	t.store = func(_ context.Context, batch []*row) error {
		t.stored = append(t.stored, batch...)
		return nil
	}
	return t
}

func payments(n int) io.Reader {
	var input bytes.Buffer
	for line := 1; line <= n; line++ {
		input.WriteString(paymentAt(line))
	}
	return &input
}

func TestEveryRowIsAccountedForHoweverTheJobEnds(t *testing.T) {
	const rows = 2000
	for name, test := range map[string]struct {
		stopAfter time.Duration
		spoil     func(*trial, *io.Reader)
		want      error
	}{
		"completion": {time.Hour, func(*trial, *io.Reader) {}, nil},
		"drain":      {time.Second, func(*trial, *io.Reader) {}, nil},
		"read error": {time.Hour, func(_ *trial, in *io.Reader) { *in = io.MultiReader(*in, iotest.ErrReader(errDown)) }, errDown},
		"store error": {time.Hour, func(t *trial, _ *io.Reader) {
			t.store = func(context.Context, []*row) error { return errDown }
		}, errDown},
		"enrichment outlasts the grace": {time.Second, func(t *trial, _ *io.Reader) {
			t.enrich = func(ctx context.Context, _ *row) (*row, error) {
				<-ctx.Done()
				return nil, ctx.Err()
			}
		}, millrace.ErrTimeout},
		"a batch is stored after the grace": {time.Second, func(t *trial, _ *io.Reader) {
			store := t.store
			t.store = func(ctx context.Context, batch []*row) error {
				time.Sleep(time.Hour)
				return store(ctx, batch)
			}
		}, millrace.ErrTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				job, input := newTrial(), payments(rows)
				test.spoil(job, &input)
				stop, cancel := context.WithTimeout(t.Context(), test.stopAfter)
				defer cancel()
				assert.ErrorIs(t, job.run(stop, connect.Reader(input)), test.want)

				letters, err := connect.JSONLines[deadLetter](connect.Reader(&job.letters)).ToSlice(t.Context())
				require.NoError(t, err)
				read := requireAccounted(t, job.counts.String(), job.stored, letters)
				assert.Equal(t, name == "completion" || name == "read error", read == rows, "read %d", read)
			})
		})
	}
}

func TestTheJobFailsWhenDeadLettersCannotBeWritten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := newTrial()
		r, w := io.Pipe()
		r.CloseWithError(errDown)
		job.dead.to = w
		assert.ErrorIs(t, job.run(t.Context(), connect.Reader(payments(2000))), errDown)
		assert.Less(t, job.counts.read.Load(), int64(2000))
	})
}

func TestALoneRowIsStoredWhileTheInputIsSilent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := newTrial()
		r, w := io.Pipe()
		go func() {
			defer w.Close()
			fmt.Fprint(w, paymentAt(1))
			time.Sleep(2 * batchWait)
			assert.EqualValues(t, 1, job.counts.stored.Load())
		}()
		assert.NoError(t, job.run(t.Context(), connect.Reader(r)))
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
			job := newTrial()
			require.NoError(t, job.run(t.Context(), connect.Reader(strings.NewReader("\n"+line+"\n"+paymentAt(3)))))
			letters, err := connect.JSONLines[deadLetter](connect.Reader(&job.letters)).ToSlice(t.Context())
			require.NoError(t, err)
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
func requireAccounted(t *testing.T, summary string, stored []*row, letters []deadLetter) (read int) {
	t.Helper()
	var lines []int64
	latest := map[string]int64{}
	for _, r := range stored {
		require.Greater(t, r.Number, latest[r.Account], "the order of account %s", r.Account)
		latest[r.Account], lines = r.Number, append(lines, r.Number)
	}
	for _, letter := range letters {
		lines = append(lines, letter.Line)
	}
	require.NotEmpty(t, lines)
	require.Equal(t, fmt.Sprintf("%d read, %d stored, %d dead letters", len(lines), len(stored), len(letters)), summary)
	slices.Sort(lines)
	for i, line := range lines {
		require.EqualValues(t, i+1, line)
	}
	return len(lines)
}
