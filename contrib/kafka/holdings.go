package kafka

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/flow"
)

// holdings are the partitions of one member. They stand between the poller, which adds
// records, and the flow, which takes them in turns and settles them.
//
// A partition that can send a record is in line, or enlisted for it. One that cannot may
// still be. The lock is taken for each block, and for a record only if its partition is watched.
type holdings struct {
	client *kgo.Client
	window int

	// Each of these has one listener.
	sendable signal // there is news
	relieved signal // a fetch has been used up
	idle     signal // a revoked partition has less in flight

	// Only the flow's source uses these.
	line []*partition
	turn int

	news    atomic.Bool // a partition is enlisted, or err is set
	several atomic.Bool // partitions are owned

	mu       sync.Mutex
	owned    map[partitionID]*partition
	enlisted []*partition
	stages   flow.Stages
	err      error
	lost     error // see noteLost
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
		window: window, owned: map[partitionID]*partition{}, stages: flow.Stages{Flush: func() {}, Withdraw: func() {}},
		sendable: make(signal, 1), relieved: make(signal, 1), idle: make(signal, 1),
	}
}

// next waits for the next record of the flow.
func (h *holdings) next(ctx context.Context, _ *struct{}) (_ *Record, more bool, _ error) {
	for {
		if r, err := h.poll(); r != nil || err != nil {
			return r, true, err
		}
		select {
		case <-h.sendable:
		case <-ctx.Done():
			return nil, false, ctx.Err()
		}
	}
}

func (h *holdings) poll() (*Record, error) {
	for {
		if h.news.Load() {
			if err := h.takeNews(); err != nil {
				return nil, err
			}
		}
		if len(h.line) == 0 {
			return nil, nil
		}
		if h.turn >= len(h.line) {
			h.turn = 0
		}
		p := h.line[h.turn]
		switch r := p.take(); {
		case r == nil:
			if !h.refill(p) {
				h.line = slices.Delete(h.line, h.turn, h.turn+1)
			}
		case r.Attrs.IsControl(): // a commit must pass the marker of a transaction, or the lag never ends
			h.settle(r, nil)
		default:
			h.turn++
			return r, nil
		}
	}
}

func (h *holdings) takeNews() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.line, h.enlisted = append(h.line, h.enlisted...), nil
	h.news.Store(h.err != nil)
	return h.err
}

// refill is called when p gave no record, and reports whether it stays in line.
func (h *holdings) refill(p *partition) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p.revoked.Load() {
		p.unsent = nil
		h.idle.send()
	} else if len(p.unsent) == 0 {
		p.unsent = nil // even an empty slice keeps its records in memory
		if room := h.room(p); room > 0 && p.backlog.Len() > 0 && p.nextBlock(room) {
			h.relieve(p)
		}
	}
	p.inLine = len(p.unsent) > 0 && p.pauses.Load() == 0
	return p.inLine
}

// room returns how many more records the window of p takes. If none, it has the oldest
// flushed out of any batch that waits for more.
func (h *holdings) room(p *partition) int {
	p.watched.Store(true) // first, so that a record which finishes now is seen either here or in settle
	room := h.window - p.window.advance()
	if room > 0 {
		p.watched.Store(false)
	} else {
		p.awaited.Store(p.window.prefix)
		h.stages.Flush()
	}
	return room
}

// enlist is called after any change that may let p send.
func (h *holdings) enlist(p *partition) {
	if !p.inLine {
		p.inLine, h.enlisted = true, append(h.enlisted, p)
		h.news.Store(true)
		h.sendable.send()
	}
}

func (h *holdings) settle(r *Record, outcome error) {
	p := r.block.from
	finished := outcome == nil && !p.withdrawn.Load()
	if finished {
		if r.block.finish(r.number); !p.watched.Load() {
			return
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if !finished {
		p.abandoned++
	}
	if p.revoked.Load() {
		h.idle.send()
	} else if p.window.advance() < h.window {
		h.enlist(p)
	}
}

// abort fails the flow, unless something has already.
func (h *holdings) abort(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err == nil {
		h.err = err
	}
	h.news.Store(true)
	h.sendable.send()
}

// These implement flow.Log and flow.Partitioned.

func (h *holdings) Join(stages flow.Stages) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stages = stages
}

func (*holdings) Awaited(r *Record) bool {
	return r.block.from.awaited.Load() == r.number || r.block.from.revoked.Load()
}

func (*holdings) Withdrawn(r *Record) bool { return r.block.from.withdrawn.Load() }

func (*holdings) PartitionOf(r *Record) flow.Partition { return r.block.from }

func (h *holdings) Lag() (lag int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.owned {
		lag += int(p.sent.Load() - p.committed)
	}
	return lag
}
