package fleet

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience is how long a fleet may write nothing.
const patience = time.Minute

// A Worker is one process.
type Worker struct {
	process   *exec.Cmd
	input     io.Closer
	processed int
	exit      error
	exited    bool
	hung      bool
}

// A Fleet is worker processes, and what they have done. They get no further ahead of
// its methods than their pipes hold.
type Fleet struct {
	t       *testing.T
	address string
	events  chan func()
	times   [Total]int

	wanted, distinct int
	// Repeats counts the numbers that were written again.
	Repeats int
}

// New returns a fleet with no workers, for the broker at address.
func New(t *testing.T, address string) *Fleet {
	f := &Fleet{t: t, address: address, events: make(chan func(), 256)}
	for n := range Total {
		if fate(n) != 0 {
			f.wanted++
		}
	}
	return f
}

// Start adds a worker.
func (f *Fleet) Start() *Worker { return f.start() }

// StartHanging adds a worker that stops in the middle of a batch, for [Fleet.Kill].
func (f *Fleet) StartHanging() *Worker { return f.start(hangsVariable + "=1") }

func (f *Fleet) start(env ...string) *Worker {
	w := &Worker{process: exec.CommandContext(f.t.Context(), os.Args[0])}
	w.process.Env = append(append(os.Environ(), env...), addressVariable+"="+f.address, "GORACE=atexit_sleep_ms=0")
	w.process.Stderr = os.Stderr
	output, err := w.process.StdoutPipe()
	require.NoError(f.t, err)
	w.input, err = w.process.StdinPipe()
	require.NoError(f.t, err)
	require.NoError(f.t, w.process.Start())
	go func() {
		for lines := bufio.NewScanner(output); lines.Scan(); {
			line := lines.Text()
			f.post(func() { f.record(w, line) })
		}
		exit := w.process.Wait()
		f.post(func() { w.exit, w.exited = exit, true })
	}()
	return w
}

func (f *Fleet) post(event func()) {
	select {
	case f.events <- event:
	case <-f.t.Context().Done():
	}
}

func (f *Fleet) record(w *Worker, line string) {
	if line[0] == hung {
		w.hung = true
		return
	}
	n, err := strconv.Atoi(line[1:])
	if err != nil || line[0] != fate(n) {
		f.t.Fatalf("a worker wrote %q", line)
	}
	w.processed++
	if f.times[n]++; f.times[n] == 1 {
		f.distinct++
	} else {
		f.Repeats++
	}
}

// Until takes in what the workers write until done.
func (f *Fleet) Until(done func() bool) {
	f.t.Helper()
	stalled := time.NewTimer(patience)
	defer stalled.Stop()
	for !done() {
		select {
		case event := <-f.events:
			event()
			stalled.Reset(patience)
		case <-stalled.C:
			f.t.Fatalf("stalled at %d of %d messages", f.distinct, f.wanted)
		}
	}
}

// Reach waits until that share of the messages is written, each in the way that it should be.
func (f *Fleet) Reach(percent int) {
	f.t.Helper()
	f.Until(func() bool { return f.distinct >= f.wanted*percent/100 })
}

// AwaitWork waits until each of the workers has written something.
func (f *Fleet) AwaitWork(workers ...*Worker) {
	f.t.Helper()
	for _, w := range workers {
		f.Until(func() bool { return w.processed > 0 })
	}
}

// Kill kills a hanging worker once it has written a batch that it has not finished.
func (f *Fleet) Kill(w *Worker) {
	f.t.Helper()
	f.Until(func() bool { return w.hung })
	require.NoError(f.t, w.process.Process.Kill())
	f.Until(func() bool { return w.exited })
}

// Drain stops the workers gracefully, and waits for them.
func (f *Fleet) Drain(workers ...*Worker) {
	f.t.Helper()
	for _, w := range workers {
		require.NoError(f.t, w.input.Close())
	}
	for _, w := range workers {
		f.Until(func() bool { return w.exited })
		assert.NoError(f.t, w.exit)
	}
}
