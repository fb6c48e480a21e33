//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// With asProgram set, the test binary is the program, and so are the workers that it starts.
const asProgram = "WORKERS_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type program struct {
	t       *testing.T
	command *exec.Cmd
	lines   *bufio.Scanner
	books   ledger
}

func start(t *testing.T, args ...string) *program {
	database := filepath.Join(t.TempDir(), "odd name?.db")
	books, err := openLedger(database)
	require.NoError(t, err)
	t.Cleanup(func() { books.Close() })

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, os.Args[0], append([]string{"-db", database}, args...)...)
	command.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	command.Stderr = command.Stdout
	require.NoError(t, command.Start())
	return &program{t, command, bufio.NewScanner(output), books}
}

func (p *program) nextWorker() (pid int) {
	require.True(p.t, p.lines.Scan())
	_, err := fmt.Sscanf(p.lines.Text(), "worker %d started", &pid)
	require.NoError(p.t, err, p.lines.Text())
	return pid
}

func (p *program) awaitRows() {
	require.Eventually(p.t, func() bool {
		stored, _, err := p.books.totals()
		return err == nil && stored > 0
	}, time.Minute, 5*time.Millisecond)
}

func (p *program) wait() (output string, err error) {
	var text strings.Builder
	for p.lines.Scan() {
		fmt.Fprintln(&text, p.lines.Text())
	}
	return text.String(), p.command.Wait()
}

func (p *program) query(query string) (result string) {
	require.NoError(p.t, p.books.QueryRow(query).Scan(&result))
	return result
}

func finishedRows(t *testing.T, output string) (sum int64) {
	for _, match := range regexp.MustCompile(`finished (\d+) rows`).FindAllStringSubmatch(output, -1) {
		rows, err := strconv.ParseInt(match[1], 10, 64)
		require.NoError(t, err)
		sum += rows
	}
	return sum
}

func onEachBroker(t *testing.T, test func(t *testing.T, broker string)) {
	t.Parallel()
	for broker := range brokers {
		t.Run(broker, func(t *testing.T) {
			t.Parallel()
			test(t, broker)
		})
	}
}

func TestAFileIsStoredOrRejectedRowByRow(t *testing.T) {
	onEachBroker(t, func(t *testing.T, broker string) {
		input := filepath.Join(t.TempDir(), "payments.jsonl")
		require.NoError(t, os.WriteFile(input, []byte(`{"id":"p1","account":"björn","cents":1000,"currency":"USD"}

not JSON
{"id":"p2","account":"ada","currency":"EUR"}
{"id":"p3","account":"ada","cents":5,"currency":"XXX"}
{"id":"p4","account":"ada","cents":9000000000000000000,"currency":"EUR"}
{"id":"p5","account":"o'hara","cents":-200,"currency":"GBP"}`), 0o600))
		p := start(t, "-broker", broker, "-in", input)
		output, err := p.wait()
		require.NoError(t, err, output)
		assert.Contains(t, output, "6 rows queued: 2 stored, 4 dead letters, 0 not begun")
		assert.Equal(t, "1 björn 920,7 o'hara -234", p.query(`SELECT group_concat(concat_ws(' ', line, account, euro_cents) ORDER BY line) FROM payments`))
		assert.Equal(t, "3,4,5,6", p.query(`SELECT group_concat(line ORDER BY line) FROM dead_letters`))
		assert.Contains(t, p.query(`SELECT reason FROM dead_letters WHERE line = 5`), `"XXX"`)
	})
}

func TestTheOthersTakeOverFromAKilledWorker(t *testing.T) {
	onEachBroker(t, func(t *testing.T, broker string) {
		p := start(t, "-broker", broker, "-rows", "6000")
		victim := p.nextWorker()
		p.awaitRows()
		require.NoError(t, syscall.Kill(victim, syscall.SIGKILL))
		output, err := p.wait()
		require.NoError(t, err, output)
		assert.Contains(t, output, fmt.Sprintf("worker %d was lost", victim))
		assert.Contains(t, output, "6000 rows queued: 5994 stored, 6 dead letters, 0 not begun")
	})
}

func TestCtrlCFinishesWhatWasBegunOnce(t *testing.T) {
	onEachBroker(t, func(t *testing.T, broker string) {
		p := start(t, "-broker", broker, "-rows", "100000000")
		p.nextWorker()
		p.awaitRows()
		require.NoError(t, syscall.Kill(-p.command.Process.Pid, syscall.SIGINT))
		output, err := p.wait()
		assert.Error(t, err)
		assert.Contains(t, output, "interrupt")
		stored, dead, err := p.books.totals()
		require.NoError(t, err)
		assert.Contains(t, output, fmt.Sprintf("%d stored, %d dead letters", stored, dead))
		assert.Equal(t, stored+dead, finishedRows(t, output), output)
	})
}

func TestLosingEveryWorkerEndsTheJob(t *testing.T) {
	t.Parallel()
	p := start(t, "-rows", "100000000", "-workers", "1")
	require.NoError(t, syscall.Kill(p.nextWorker(), syscall.SIGKILL))
	output, err := p.wait()
	assert.Error(t, err)
	assert.Contains(t, output, errNoWorkers.Error())
}

func TestBadInputIsNamed(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"-workers is 0":     {"-workers", "0"},
		`-broker is "mail"`: {"-broker", "mail"},
		"-rows is -1":       {"-rows", "-1"},
		`"stray"`:           {"stray"},
		"absent.jsonl":      {"-workers", "1", "-in", filepath.Join(t.TempDir(), "absent.jsonl")},
	} {
		output, err := start(t, args...).wait()
		assert.Error(t, err)
		assert.Contains(t, output, want)
	}
}
