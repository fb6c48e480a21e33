package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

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

func ledgerIn(t *testing.T, dir string) ledger {
	books, err := openLedger(filepath.Join(dir, "payments.db"), new(tally))
	require.NoError(t, err)
	t.Cleanup(func() { books.Close() })
	return books
}

// results returns the payments, and the dead letters in the program's file.
func results(t *testing.T, dir string) (stored []*row, letters []deadLetter) {
	stored, _ = contents(t, ledgerIn(t, dir))
	letters, err := connect.JSONLines[deadLetter](connect.File(filepath.Join(dir, "dead-letters.jsonl"))).ToSlice(t.Context())
	require.NoError(t, err)
	return stored, letters
}

func writeInput(t *testing.T, dir string, content io.Reader) (path string) {
	text, err := io.ReadAll(content)
	require.NoError(t, err)
	path = filepath.Join(dir, "in")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestItResumesAfterKills(t *testing.T) {
	const rows = 12_000
	dir := t.TempDir()
	input, books := writeInput(t, dir, payments(rows)), ledgerIn(t, dir)
	var done position
	for range 2 {
		p, before := newProgram(t, dir, input), done
		require.NoError(t, p.Start())
		require.Eventually(t, func() bool {
			done, _ = books.position(input) // the zero position if the database is busy
			return done.line > before.line
		}, time.Minute, time.Millisecond)
		require.NoError(t, p.Process.Kill())
		p.expect(t, -1)
	}
	var stored, dead, earlier int64
	_, err := fmt.Sscanf(newProgram(t, dir, input).expect(t, exitDeadLetters), "12000 read, %d stored, %d dead letters, %d done before", &stored, &dead, &earlier)
	require.NoError(t, err)
	assert.Positive(t, stored)
	assert.GreaterOrEqual(t, earlier, done.line)
	kept, letters := results(t, dir)
	assert.Equal(t, rows, requireAccounted(t, kept, letters))
}

func TestAFileThatHasChangedIsReadFromItsStart(t *testing.T) {
	dir := t.TempDir()
	for _, step := range []struct {
		lines  []int
		want   string
		status int
	}{
		{[]int{1, 2}, "2 read, 2 stored, 0 dead letters", 0},
		{[]int{1, 2, 3}, "3 read, 1 stored, 0 dead letters, 2 done before", 0},
		{[]int{4}, "1 read, 1 stored, 0 dead letters", 0},
		{[]int{1, 5, 3}, "3 read, 1 stored, 1 dead letters, 1 done before", exitDeadLetters},
	} {
		var text strings.Builder
		for _, line := range step.lines {
			text.WriteString(paymentAt(line))
		}
		input := writeInput(t, dir, strings.NewReader(text.String()))
		assert.Equal(t, step.want, newProgram(t, dir, input).expect(t, step.status))
	}
}

func TestTheSampleLoadsOnce(t *testing.T) {
	dir := t.TempDir()
	sample, err := filepath.Abs("testdata/payments.jsonl")
	require.NoError(t, err)
	assert.Equal(t, "8 read, 5 stored, 3 dead letters", newProgram(t, dir, sample).expect(t, exitDeadLetters))
	assert.Equal(t, "8 read, 0 stored, 0 dead letters, 8 done before", newProgram(t, dir, sample).expect(t, exitDeadLetters))

	stored, letters := results(t, dir)
	euroCents := map[string]int64{}
	for _, r := range stored {
		euroCents[r.ID] += r.euroCents
	}
	assert.Equal(t, map[string]int64{"p1": 1250, "p2": 9108, "p3": -351, "p6": 4200, "p7": 73}, euroCents)
	assert.Len(t, letters, 3)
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
			read := requireAccounted(t, stored, letters)
			assert.Equal(t, fmt.Sprintf("%d read, %d stored, %d dead letters", read, len(stored), len(letters)), summary)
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
