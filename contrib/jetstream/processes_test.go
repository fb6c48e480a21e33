package jetstream_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/flux"
)

const (
	total = 100_000

	// The test binary is a worker if workerURL is set. With workerHangs too, it
	// writes hangAfter numbers or a few more, and never finishes the last batch.
	workerURL   = "MILLRACE_TEST_WORKER_URL"
	workerHangs = "MILLRACE_TEST_WORKER_HANGS"
	hangAfter   = 2000
	hung        = -1 // what such a worker writes last
)

// runWorker processes a message by writing its number, and drains when its input closes.
func runWorker(url string) error {
	js, err := dial(url)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	stop, drain := context.WithCancel(context.Background())
	go func() {
		defer drain()
		_, _ = io.Copy(io.Discard, os.Stdin)
	}()
	written := 0
	write := func(_ context.Context, batch []*message) ([]*message, error) {
		var lines []byte
		for _, m := range batch {
			lines = append(append(lines, m.Data()...), '\n')
		}
		_, err := os.Stdout.Write(lines)
		if written += len(batch); written >= hangAfter && os.Getenv(workerHangs) != "" {
			fmt.Println(hung)
			<-stop.Done()
		}
		return batch, err
	}
	return jetstream.Consume(js, stream, consumer, func(in messages) messages {
		return in.DrainOn(stop).BufferTimeout(200, 20*time.Millisecond).MapAsync(write, 1).FlatMapIterable(flux.Self)
	}).ForEach(context.Background(), func(*message) error { return nil })
}

type worker struct {
	process   *exec.Cmd
	input     io.Closer
	processed int
	exit      error
	exited    bool
	hung      bool
}

// A fleet is worker processes, and what they have done. Workers get no further
// ahead of until than their pipes hold.
type fleet struct {
	*broker
	events   chan func()
	times    [total]int
	distinct int
	repeats  int
}

func newFleet(t *testing.T, ackWait time.Duration) *fleet {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: ackWait, MaxAckPending: 5000}, total)
	return &fleet{broker: b, events: make(chan func(), 256)}
}

func (f *fleet) hire(env ...string) *worker {
	w := &worker{process: exec.CommandContext(f.t.Context(), os.Args[0])}
	w.process.Env = append(append(os.Environ(), env...), workerURL+"="+f.server.ClientURL(), "GORACE=atexit_sleep_ms=0")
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

func (f *fleet) post(event func()) {
	select {
	case f.events <- event:
	case <-f.t.Context().Done():
	}
}

func (f *fleet) record(w *worker, line string) {
	n, err := strconv.Atoi(line)
	require.NoError(f.t, err)
	if n == hung {
		w.hung = true
		return
	}
	w.processed++
	if f.times[n]++; f.times[n] == 1 {
		f.distinct++
	} else {
		f.repeats++
	}
}

func (f *fleet) until(done func() bool) {
	stalled := time.NewTimer(patience)
	defer stalled.Stop()
	for !done() {
		select {
		case event := <-f.events:
			event()
			stalled.Reset(patience)
		case <-stalled.C:
			f.t.Fatalf("stalled at %d of %d messages", f.distinct, total)
		}
	}
}

func (f *fleet) reach(count int) { f.until(func() bool { return f.distinct >= count }) }

func (f *fleet) drain(workers ...*worker) {
	for _, w := range workers {
		require.NoError(f.t, w.input.Close())
	}
	for _, w := range workers {
		f.until(func() bool { return w.exited })
		assert.NoError(f.t, w.exit)
		assert.Positive(f.t, w.processed)
	}
}

func TestAKillAndARestartLoseNothing(t *testing.T) {
	f := newFleet(t, 2*time.Second)
	victim := f.hire(workerHangs + "=1")
	survivors := []*worker{f.hire(), f.hire()}

	f.until(func() bool { return victim.hung })
	require.NoError(t, victim.process.Process.Kill())
	f.until(func() bool { return victim.exited })

	f.reach(total / 2)
	f.stop()
	require.Less(t, f.distinct, total)
	f.start()

	f.reach(total)
	// The victim wrote its last batch and never acknowledged it.
	f.until(func() bool { return f.repeats > 0 })
	f.await(settled)
	f.drain(survivors...)
	assert.Equal(t, -1, slices.Index(f.times[:], 0), "never processed")
	t.Logf("%d repeats", f.repeats)
}

func TestGracefulDrainsRepeatNothing(t *testing.T) {
	// With this AckWait, a message that a worker failed to hand back would stall the test.
	f := newFleet(t, time.Hour)
	first, second, third := f.hire(), f.hire(), f.hire()

	f.until(func() bool { return min(first.processed, second.processed, third.processed) > 0 })
	f.reach(total / 5)
	f.drain(first)
	f.reach(total / 2)
	f.drain(second)
	f.reach(total)
	f.drain(third)

	f.await(settled)
	assert.Equal(t, -1, slices.Index(f.times[:], 0), "never processed")
	assert.Zero(t, f.repeats)
}
