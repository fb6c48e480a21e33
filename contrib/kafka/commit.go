package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	commitInterval = time.Second
	// rebalancePause is the time between attempts at the last commit.
	rebalancePause = 50 * time.Millisecond
)

// isRebalance reports whether a request was refused because the group has moved on. The
// client then joins again, and says which partitions it has kept.
func isRebalance(err error) bool {
	refusals := []error{kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.UnknownMemberID, kerr.StaleMemberEpoch, kerr.FencedMemberEpoch}
	return slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) })
}

// isRefusal reports whether the broker has answered that a later commit would fail too.
func isRefusal(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return answered && !answer.Retriable && !isRebalance(err)
}

func (m *member) commitRegularly() {
	ticker := time.NewTicker(commitInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-ticker.C:
		}
		// A commit that was cancelled could still arrive, after the next and undoing it.
		switch err := m.commit(context.WithoutCancel(m.ctx)); {
		case isRefusal(err):
			m.held.abort(err)
			return
		case err != nil && !isRebalance(err):
			m.warn("kafka: a commit failed, and will be made again", err)
		}
	}
}

// commitLast outlasts a rebalance, as when several members leave at once.
func (m *member) commitLast(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*m.handOverTime())
	defer cancel()
	for {
		err := m.commit(ctx)
		if !isRebalance(err) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(rebalancePause):
		}
	}
}

// commit sends the prefixes that have grown. Commits never overlap, so none undoes a later one.
func (m *member) commit(ctx context.Context) error {
	m.committing.Lock()
	defer m.committing.Unlock()
	lasts, prefixes := m.held.uncommitted()
	if len(lasts) == 0 {
		return nil
	}
	if err := m.client.CommitRecords(ctx, lasts...); err != nil {
		return m.blame(fmt.Errorf("commit: %w", err))
	}
	m.held.mu.Lock()
	defer m.held.mu.Unlock()
	for p, length := range prefixes {
		p.committed = length
	}
	return nil
}

// uncommitted returns the last record, and the length, of each prefix that has grown.
func (h *holdings) uncommitted() (lasts []*kgo.Record, prefixes map[*partition]int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	prefixes = map[*partition]int64{}
	for _, p := range h.owned {
		if p.window.advance(); p.window.prefix > p.committed {
			last := p.window.last
			lasts = append(lasts, &kgo.Record{Topic: p.topic, Partition: p.number, LeaderEpoch: last.Epoch, Offset: last.Offset})
			prefixes[p] = p.window.prefix
		}
	}
	return lasts, prefixes
}
