package kafka

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/internal/queue"
)

// holdings are the partitions of one member. They stand between the poller, which adds
// records, and the flow, which takes them in turns and settles them.
//
// A partition that can send a record is in line. One that cannot may still be.
type holdings struct {
	client *kgo.Client
	window int

	// Each of these has one listener.
	sendable signal // a partition has joined the line, or err is set
	relieved signal // a fetch has been used up
	idle     signal // a revoked partition has nothing in flight

	several atomic.Bool // partitions are owned

	mu     sync.Mutex
	owned  map[partitionID]*partition
	line   queue.FIFO[*partition]
	stages flow.Stages
	err    error
}

// A signal wakes its listener, now or when it next waits.
type signal chan struct{}

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newHoldings(window int) *holdings {
	return &holdings{
		window: window, owned: map[partitionID]*partition{}, stages: flow.Stages{Flush: func() {}},
		sendable: make(signal, 1), relieved: make(signal, 1), idle: make(signal, 1),
	}
}

// next waits for the next record of the flow.
func (h *holdings) next(ctx context.Context) (*Record, error) {
	for {
		if r, err := h.poll(); r != nil || err != nil {
			return r, err
		}
		select {
		case <-h.sendable:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (h *holdings) poll() (*Record, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for h.err == nil && h.line.Len() > 0 {
		p := h.line.Pop()
		if !h.canSend(p) {
			p.inLine = false
			continue
		}
		h.line.Push(p)
		r, last := p.take()
		if last {
			h.relieve(p)
		}
		if r.Attrs.IsControl() { // a commit must pass the marker of a transaction, or the lag never ends
			p.window.Finish(r.number)
			h.checkWindow(p)
			continue
		}
		p.inFlight++
		h.checkWindow(p)
		return r, nil
	}
	return nil, h.err
}

func (h *holdings) canSend(p *partition) bool {
	return p.backlog.Len() > 0 && p.window.Len() < h.window && p.pauses == 0
}

// enlist is called after any change that may let p send.
func (h *holdings) enlist(p *partition) {
	if !p.inLine && h.canSend(p) {
		p.inLine = true
		h.line.Push(p)
		h.sendable.send()
	}
}

// checkWindow has the record that keeps the window full flushed out of any batch that waits for more.
func (h *holdings) checkWindow(p *partition) {
	if p.window.Len() == h.window {
		oldest, _ := p.window.Prefix()
		p.awaited.Store(oldest)
		h.stages.Flush()
	}
}

func (h *holdings) settle(r *Record, outcome error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := r.from
	if outcome == nil && !p.withdrawn.Load() {
		p.window.Finish(r.number)
	}
	if p.inFlight--; p.inFlight == 0 && p.revoked.Load() {
		h.idle.send()
	}
	h.enlist(p)
}

// abort fails the flow, unless something has already.
func (h *holdings) abort(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err == nil {
		h.err = err
	}
	h.sendable.send()
}

// These implement flow.Log and flow.Partitioned.

func (h *holdings) Join(stages flow.Stages) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stages = stages
}

func (*holdings) Awaited(r *Record) bool {
	return r.from.awaited.Load() == r.number || r.from.revoked.Load()
}

func (*holdings) Withdrawn(r *Record) bool { return r.from.withdrawn.Load() }

func (*holdings) PartitionOf(r *Record) flow.Partition { return r.from }

func (h *holdings) Lag() (lag int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.owned {
		lag += int(p.window.Added() - p.committed)
	}
	return lag
}
