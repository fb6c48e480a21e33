package main

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace/connect"
)

// The tests run their own binary as the program. It leaves its /proc status
// behind, because the peak that wait4 reports includes that of the parent.
const asProgram = "ETL_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		goleak.VerifyTestMain(m)
	}
	exit := run()
	status, err := os.ReadFile("/proc/self/status")
	if err == nil {
		err = os.WriteFile("status", status, 0o600)
	}
	if err != nil {
		panic(err)
	}
	os.Exit(exit)
}

type program struct {
	*exec.Cmd
	stdout, stderr strings.Builder
}

func newProgram(t testing.TB, dir string, args ...string) *program {
	self, err := os.Executable()
	require.NoError(t, err)
	p := &program{Cmd: exec.CommandContext(t.Context(), self, args...)}
	p.Dir, p.Env = dir, append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	return p
}

// expect waits for the exit status, and returns the summary.
func (p *program) expect(t testing.TB, status int) string {
	t.Helper()
	if p.Process == nil {
		require.NoError(t, p.Start())
	}
	err := p.Wait()
	require.Equal(t, status, p.ProcessState.ExitCode(), "%v: %s", err, &p.stderr)
	return strings.TrimSpace(p.stdout.String())
}

func results(t *testing.T, dir string) (stored []*row, letters []deadLetter) {
	ledger, err := openLedger(filepath.Join(dir, "payments.db"))
	require.NoError(t, err)
	defer ledger.Close()
	stored, err = connect.Rows(ledger, func(rows *sql.Rows) (*row, error) {
		r := new(row)
		return r, rows.Scan(&r.Number, &r.ID, &r.Account, &r.euroCents)
	}, "SELECT CAST(id AS INTEGER), id, account, euro_cents FROM payments ORDER BY seq").ToSlice(t.Context())
	require.NoError(t, err)
	letters, err = connect.JSONLines[deadLetter](connect.File(filepath.Join(dir, "dead-letters.jsonl"))).ToSlice(t.Context())
	require.NoError(t, err)
	return stored, letters
}

func TestTheSampleLoadsOnce(t *testing.T) {
	dir := t.TempDir()
	sample, err := filepath.Abs("testdata/payments.jsonl")
	require.NoError(t, err)
	assert.Equal(t, "8 read, 5 stored, 3 dead letters", newProgram(t, dir, sample).expect(t, exitDeadLetters))
	assert.Equal(t, "8 read, 0 stored, 8 dead letters", newProgram(t, dir, sample).expect(t, exitDeadLetters))

	stored, letters := results(t, dir)
	euroCents := map[string]int64{}
	for _, r := range stored {
		euroCents[r.ID] += r.euroCents
	}
	assert.Equal(t, map[string]int64{"p1": 1250, "p2": 9108, "p3": -351, "p6": 4200, "p7": 73}, euroCents)
	assert.Len(t, letters, 11)
}

func TestCtrlCLosesNoRow(t *testing.T) {
	for _, input := range []string{"flowing", "silent"} {
		t.Run(input, func(t *testing.T) {
			p := newProgram(t, t.TempDir(), "/dev/stdin")
			feed, err := p.StdinPipe()
			require.NoError(t, err)
			require.NoError(t, p.Start())

			const rows = 4000 // more than the pipe and the reader hold, so the job is under way
			_, err = io.Copy(feed, payments(rows))
			require.NoError(t, err)
			if input == "flowing" {
				go func() {
					for line, err := rows+1, error(nil); err == nil; line++ {
						_, err = io.WriteString(feed, paymentAt(line))
					}
				}()
			}
			require.NoError(t, p.Process.Signal(os.Interrupt))

			summary := p.expect(t, exitInterrupted)
			stored, letters := results(t, p.Dir)
			requireAccounted(t, summary, stored, letters)
			for _, letter := range letters {
				assert.Contains(t, []int64{17, 42}, letter.Line%100, "a good row was not stored: %v", letter)
			}
		})
	}
}

func TestFilesThatCannotServeAreRefused(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "in"), []byte(paymentAt(1)), 0o600))
	for args, want := range map[string]string{
		"missing":              "no such file",
		".":                    "is a directory",
		"-dead in in":          "give -dead another file",
		"-dead payments.db in": "give -dead another file",
		"-db in in":            "not a database",
	} {
		p := newProgram(t, dir, strings.Fields(args)...)
		p.expect(t, exitFailure)
		assert.Contains(t, p.stderr.String(), want)
	}
	assert.Equal(t, "1 read, 1 stored, 0 dead letters", newProgram(t, dir, "-db", "a?b#c.db", "in").expect(t, 0))
	assert.FileExists(t, filepath.Join(dir, "a?b#c.db"))
}

func BenchmarkPeakMemory(b *testing.B) {
	for _, rows := range []int{100_000, 1_000_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			input, err := os.Create(filepath.Join(b.TempDir(), "in"))
			require.NoError(b, err)
			defer input.Close()
			_, err = io.Copy(input, payments(rows))
			require.NoError(b, err)
			for b.Loop() {
				p := newProgram(b, b.TempDir(), input.Name())
				require.Equal(b, fmt.Sprintf("%d read, %d stored, %d dead letters", rows, rows-rows/50, rows/50), p.expect(b, exitDeadLetters))
				status, err := os.ReadFile(filepath.Join(p.Dir, "status"))
				require.NoError(b, err)
				peak, err := strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]), 64)
				require.NoError(b, err)
				b.ReportMetric(peak/1024, "peak-MiB")
				b.ReportMetric((p.ProcessState.UserTime() + p.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}
