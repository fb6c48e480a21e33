package kafka

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// A partition that is resumed is fetched only when the broker has answered the fetch
	// that is waiting for the others. So fetches wait briefly,
	fetchMaxWait = 100 * time.Millisecond
	// and a partition that catches up within pauseAfter is not paused at all.
	pauseAfter = 25 * time.Millisecond
)

// pollAll fills the backlogs until ctx ends.
func (m *member) pollAll(ctx context.Context) {
	for ctx.Err() == nil {
		if err := m.pollOnce(ctx); err != nil {
			m.held.abort(m.blame(err))
			return
		}
		// The flow goes on from here, where the records are in the cache. On a thread that has
		// to be woken it could take the CPU from the client, and so delay the next fetch.
		runtime.Gosched()
		m.held.pauseBackedUp(ctx)
	}
}

func (m *member) pollOnce(ctx context.Context) error {
	ctx, interrupt := context.WithCancel(ctx)
	defer interrupt()
	done := make(chan struct{})
	defer close(done)
	m.endPoll.Store(new(func() {
		interrupt()
		<-done
	}))

	fetches := m.client.PollFetches(ctx)
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if len(p.Records) > 0 {
			m.held.add(partitionID{p.Topic, p.Partition}, newFetch(p.Records))
		}
	})
	for _, failure := range fetches.Errors() {
		switch err := failure.Err; {
		case ctx.Err() != nil && errors.Is(err, ctx.Err()):
		case isPassing(err):
			m.warn("kafka: the client is recovering from an error", err)
		case failure.Topic == "":
			return err
		default:
			return fmt.Errorf("fetching partition %d of %q: %w", failure.Partition, failure.Topic, err)
		}
	}
	return nil
}

// isPassing reports whether the client goes on by itself after an error of a poll.
func isPassing(err error) bool {
	if _, is := errors.AsType[*kgo.ErrDataLoss](err); is {
		return true
	}
	refusal, refused := errors.AsType[*kerr.Error](err)
	if _, is := errors.AsType[*kgo.ErrGroupSession](err); is {
		return !refused || refusal.Retriable || isRebalance(err)
	}
	return refused && refusal.Retriable
}

// add drops the records of a partition that has been taken away since they were fetched.
func (h *holdings) add(id partitionID, f *fetch) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if p := h.owned[id]; p != nil && !p.revoked.Load() {
		p.backlog.Push(f)
		p.bytes += f.bytes
		h.enlist(p)
	}
}

// pauseBackedUp returns when no partition that is backed up would be fetched.
func (h *holdings) pauseBackedUp(ctx context.Context) {
	patience := time.NewTimer(pauseAfter)
	defer patience.Stop()
	for h.eachBackedUp(func(*partition) {}) {
		select {
		case <-h.relieved:
		case <-ctx.Done():
			return
		case <-patience.C:
			h.eachBackedUp(func(p *partition) {
				p.paused = true
				h.client.PauseFetchPartitions(p.asMap())
			})
		}
	}
}

// eachBackedUp visits those that are not paused, and reports whether there were any.
func (h *holdings) eachBackedUp(visit func(*partition)) (found bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range h.owned {
		if p.backedUp() && !p.paused {
			found = true
			visit(p)
		}
	}
	return found
}

// relieve is called when the backlog of p has shrunk.
func (h *holdings) relieve(p *partition) {
	if p.paused && !p.backedUp() {
		p.paused = false
		h.client.ResumeFetchPartitions(p.asMap())
	}
	h.relieved.send()
}

func (id partitionID) asMap() map[string][]int32 { return map[string][]int32{id.topic: {id.number}} }
