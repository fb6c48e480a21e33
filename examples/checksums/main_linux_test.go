package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	actAsProgram = "CHECKSUMS_TEST_ACT_AS_PROGRAM"
	nobody       = 65534
	sumOfNothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
)

// TestMain lets the tests run this binary as the program, with the race detector.
func TestMain(m *testing.M) {
	if os.Getenv(actAsProgram) == "" {
		os.Exit(m.Run())
	}
	if os.Geteuid() == 0 { // root can read everything
		if err := syscall.Setuid(nobody); err != nil {
			panic(err)
		}
	}
	main()
}

// enterTree changes to a new directory that holds files.
func enterTree(t *testing.T, files map[string]string) {
	t.Helper()
	umask := syscall.Umask(0o022)
	defer syscall.Umask(umask)
	t.Chdir(t.TempDir())
	require.NoError(t, os.Chmod(".", 0o755))
	for path, content := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
}

func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), actAsProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

type outcome struct {
	stdout, stderr []string
	status         int
}

func outcomeOf(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	err := cmd.Run()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return outcome{sortedLines(stdout.String()), sortedLines(stderr.String()), cmd.ProcessState.ExitCode()}
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestPrintsWhatFindAndSha256sumPrint(t *testing.T) {
	files := map[string]string{
		"d/empty": "", "d/.hidden": "h", "d/a/b/c/deep": "d", "d/large": strings.Repeat("0123456789", 1e5),
		"d/two words": "w", `d/back\slash`: "b", "d/new\nline/x": "n", "d/ünï": "u", "d/\xff": "not UTF-8",
	}
	for i := range 2 * entriesPerRead {
		files["d/many/"+strconv.Itoa(i)] = strconv.Itoa(i)
	}
	enterTree(t, files)
	require.NoError(t, os.Symlink("d", "link"))
	require.NoError(t, os.Symlink("large", "d/link to a file"))
	require.NoError(t, os.Symlink("..", "d/loop"))
	require.NoError(t, syscall.Mkfifo("d/fifo", 0o644))

	for dir, lines := range map[string]int{
		".": len(files), "d": len(files), "d/": len(files), "d//": len(files), "./d/a/..": len(files),
		"link/": len(files), "link": 0, "d/large": 1,
	} {
		want := outcomeOf(t, exec.Command("find", dir, "-type", "f", "-exec", "sha256sum", "{}", "+"))
		require.Len(t, want.stdout, lines, dir)
		assert.Equal(t, want, outcomeOf(t, program(t, dir)), dir)
	}
}

func TestNamesWhatItCannotReadAndHashesTheRest(t *testing.T) {
	enterTree(t, map[string]string{"d/a": "", "d/secret": "", "d/z": ""})
	require.NoError(t, os.Chmod("d/secret", 0))
	require.NoError(t, os.Mkdir("d/locked", 0))
	assert.Equal(t, outcome{
		stdout: []string{sumOfNothing + "  d/a\n", sumOfNothing + "  d/z\n"},
		stderr: []string{"checksums: open d/locked: permission denied\n", "checksums: open d/secret: permission denied\n"},
		status: 1,
	}, outcomeOf(t, program(t, "d")))
}

func TestBadArguments(t *testing.T) {
	enterTree(t, nil)
	assert.Equal(t, outcome{stderr: []string{"usage: checksums DIR\n"}, status: 2}, outcomeOf(t, program(t)))
	assert.Equal(t, outcome{stderr: []string{"checksums: lstat gone: no such file or directory\n"}, status: 1},
		outcomeOf(t, program(t, "gone")))
}

func TestFailsWhenOutputCannotBeWritten(t *testing.T) {
	enterTree(t, map[string]string{"d/a": ""})
	readOnly, err := os.Open("d/a")
	require.NoError(t, err)
	defer readOnly.Close()
	cmd := program(t, "d")
	cmd.Stdout = readOnly
	assert.Equal(t, outcome{stderr: []string{"checksums: write /dev/stdout: bad file descriptor\n"}, status: 1}, outcomeOf(t, cmd))
}

func TestInterruptStopsInTheMiddleOfAFile(t *testing.T) {
	enterTree(t, map[string]string{"d/small": "", "d/huge": ""})
	require.NoError(t, os.Truncate("d/huge", 1<<42)) // sparse, and most of an hour of hashing
	var stderr strings.Builder
	cmd := program(t, "d")
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	stdout := bufio.NewReader(pipe)
	first, err := stdout.ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(stdout)
	require.NoError(t, err)

	assert.EqualError(t, cmd.Wait(), "exit status 130")
	assert.Equal(t, sumOfNothing+"  d/small\n", first+string(rest))
	assert.Empty(t, stderr.String())
}
