package connect_test

import (
	"context"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/connect"
)

func namedPipe(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "pipe")
	require.NoError(t, syscall.Mkfifo(name, 0o600))
	return name
}

// briefly is real time, since a synctest bubble does not wait for system calls.
func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(strict(t), 50*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func TestTheWaitForAPipesWriterEndsWithTheStream(t *testing.T) {
	name := namedPipe(t)
	_, err := connect.Lines(connect.File(name)).ToSlice(briefly(t))
	require.ErrorIs(t, err, context.DeadlineExceeded)

	_, err = os.OpenFile(name, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	assert.ErrorIs(t, err, syscall.ENXIO, "no reader may be left to take the next writer's data")
}

func TestANamedPipeIsReadUntilItsWriterLeaves(t *testing.T) {
	name := namedPipe(t)
	for range 50 {
		for content, want := range map[string][]string{"": {}, "a\nb": {"a", "b"}} {
			written := make(chan error)
			go func() { written <- os.WriteFile(name, []byte(content), 0) }()
			got, err := connect.Lines(connect.File(name)).ToSlice(strict(t))
			require.NoError(t, err)
			require.Equal(t, want, append([]string{}, got...))
			require.NoError(t, <-written)
		}
	}
}

func TestStoppingDoesNotWaitForAFileLikeStdin(t *testing.T) {
	var ends [2]int
	require.NoError(t, syscall.Pipe(ends[:])) // unlike those of os.Pipe, its reads block
	stdin, writer := os.NewFile(uintptr(ends[0]), "stdin"), os.NewFile(uintptr(ends[1]), "writer")
	defer writer.Close()

	_, err := connect.Lines(connect.Reader(stdin)).ToSlice(briefly(t))
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}
