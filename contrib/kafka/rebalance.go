package kafka

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/queue"
)

// The client calls these one at a time, and the rebalance waits for them. Polls go on
// meanwhile, so the partitions that stay are not held up.

func (m *member) callback(handle func([]partitionID)) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
		var ids []partitionID
		for topic, numbers := range partitions {
			for _, number := range numbers {
				ids = append(ids, partitionID{topic, number})
			}
		}
		if len(ids) > 0 {
			<-m.ready
			handle(ids)
		}
	}
}

func (m *member) assigned(ids []partitionID) {
	// A poll that is under way may have records of an earlier assignment. Taken for
	// records of this one, they would let a commit pass those before them.
	if endPoll := m.endPoll.Load(); endPoll != nil {
		(*endPoll)()
	}
	m.held.assign(ids)
}

func (m *member) revoked(ids []partitionID) {
	leaving := m.held.revoke(ids)
	ctx, cancel := context.WithTimeout(m.ctx, m.handOverTime())
	defer cancel()
	m.held.awaitIdle(ctx, leaving)
	m.held.withdraw(leaving)

	ctx, cancel = context.WithTimeout(context.WithoutCancel(m.ctx), m.handOverTime())
	defer cancel()
	if err := m.commit(ctx); isRefusal(err) {
		m.held.abort(err)
	} else if err != nil {
		m.warn("kafka: revoked partitions were not committed, so their last records will come again", err)
	}
	m.held.forget(leaving)
}

func (m *member) lost(ids []partitionID) {
	leaving := m.held.revoke(ids)
	m.held.withdraw(leaving)
	if repeated := m.held.noteLost(leaving); repeated != nil {
		m.warn("kafka: the member has lost its place in the group", repeated)
	}
	m.held.forget(leaving)
	// A commit that has read these partitions must not be sent once the client has
	// joined again, when the broker would accept it.
	m.committing.Lock()
	defer m.committing.Unlock()
}

// handOverTime is half of what the group gives a member, once for work and once to commit.
func (m *member) handOverTime() time.Duration {
	timeout, _ := m.client.OptValue(kgo.RebalanceTimeout).(time.Duration)
	return timeout / 2
}

func (h *holdings) withdraw(partitions []*partition) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range partitions {
		p.withdrawn.Store(true)
	}
	h.stages.Withdraw()
}

// noteLost returns an error if the partitions have finished records that are not committed. It
// is the flow's error, unless the member gets partitions again.
func (h *holdings) noteLost(partitions []*partition) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	var finished int64
	for _, p := range partitions {
		p.window.advance()
		finished += p.window.prefix - p.committed
	}
	if finished > 0 {
		h.lost = fmt.Errorf("%d finished records were not committed before their partitions were lost, and will come again", finished)
	}
	return h.lost
}

func (h *holdings) assign(ids []partitionID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lost = nil
	for _, id := range ids {
		if h.owned[id] == nil {
			h.owned[id] = &partition{partitionID: id, holdings: h}
			h.owned[id].awaited.Store(-1)
		}
	}
	h.several.Store(len(h.owned) > 1)
}

// revoke keeps further records of the partitions out of the flow, and flushes those that are in it.
func (h *holdings) revoke(ids []partitionID) (leaving []*partition) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, id := range ids {
		if p := h.owned[id]; p != nil {
			p.revoked.Store(true)
			p.watched.Store(true)
			p.backlog, p.bytes = queue.FIFO[*fetch]{}, 0
			h.relieve(p) // a pause would outlast the assignment
			leaving = append(leaving, p)
		}
	}
	h.stages.Flush()
	return leaving
}

func (h *holdings) awaitIdle(ctx context.Context, partitions []*partition) {
	for ctx.Err() == nil {
		h.mu.Lock()
		busy := slices.ContainsFunc(partitions, (*partition).busy)
		h.mu.Unlock()
		if !busy {
			return
		}
		select {
		case <-h.idle:
		case <-ctx.Done():
		}
	}
}

func (h *holdings) forget(partitions []*partition) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range partitions {
		delete(h.owned, p.partitionID)
	}
	h.several.Store(len(h.owned) > 1)
	h.stages.Flush()
}
