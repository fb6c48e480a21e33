package schedulers_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/millrace-go/millrace/mono"
	"github.com/millrace-go/millrace/schedulers"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// elastic returns a pool that is closed when the test ends.
func elastic(t *testing.T, name string, workers, queuePerWorker int, options ...schedulers.Option) *schedulers.Pool {
	pool := schedulers.NewBoundedElastic(name, workers, queuePerWorker, options...)
	t.Cleanup(pool.Close)
	return pool
}

// occupy blocks n tasks on s until release is called.
func occupy(t *testing.T, s schedulers.Scheduler, n int) (release func()) {
	t.Helper()
	gate := make(chan struct{})
	for range n {
		require.NoError(t, s.Schedule(func() { <-gate }))
	}
	synctest.Wait()
	return func() {
		close(gate)
		synctest.Wait()
	}
}

// sleeper ignores its context, as a blocking library would.
func sleeper(d time.Duration) mono.Mono[int] {
	return mono.FromFunc(func(context.Context) (int, error) {
		time.Sleep(d)
		return 1, nil
	})
}

func assertIdle(t *testing.T, s interface{ Stats() schedulers.Stats }) {
	t.Helper()
	synctest.Wait()
	assert.Zero(t, s.Stats().Running, "running")
	assert.Zero(t, s.Stats().Queued, "queued")
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *logBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *logBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func captureLog(t *testing.T) *logBuffer {
	log, before := new(logBuffer), slog.Default()
	slog.SetDefault(slog.New(slog.NewTextHandler(log, nil)))
	t.Cleanup(func() { slog.SetDefault(before) })
	return log
}
