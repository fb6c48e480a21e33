package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/internal/fault"
)

// A member is what one run of Consume holds: a client in the group, with a goroutine
// that polls and one that commits.
type member struct {
	group  string
	client *kgo.Client
	held   *holdings
	ready  chan struct{} // closed once client is set, for its callbacks may come sooner

	ctx     context.Context // has the values of the run, and ends when the member leaves
	stop    context.CancelFunc
	running sync.WaitGroup
	// abandon ends the client's requests. That happens by itself once the run has been cancelled
	// for as long as the client waits for an answer, so a broker that is down cannot hold it up.
	abandon context.CancelFunc

	endPoll    atomic.Pointer[func()] // interrupts the latest poll, and waits until its records are added
	committing sync.Mutex
}

func join(ctx context.Context, config []kgo.Opt, group string, topics []string, window int) (*member, error) {
	m := &member{group: group, held: newHoldings(window), ready: make(chan struct{})}
	m.ctx, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	clientCtx, abandon := context.WithCancel(context.Background())
	defaults := []kgo.Opt{kgo.WithContext(clientCtx), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(fetchMaxWait), kgo.FetchMaxPartitionBytes(fetchBytes)}
	client, err := kgo.NewClient(slices.Concat(defaults, config, []kgo.Opt{
		kgo.ConsumerGroup(group), kgo.ConsumeTopics(topics...), kgo.DisableAutoCommit(), kgo.KeepControlRecords(),
		kgo.OnPartitionsAssigned(m.callback(m.assigned)),
		kgo.OnPartitionsRevoked(m.callback(m.revoked)),
		kgo.OnPartitionsLost(m.callback(m.lost)),
	})...)
	if err != nil {
		m.stop()
		abandon()
		return nil, m.blame(err)
	}
	m.client, m.held.client = client, client
	close(m.ready)
	// Polls would wait for a callback, which holds up every partition, and assigned waits for a poll.
	blocks, _ := client.OptValue(kgo.BlockRebalanceOnPoll).(bool)
	err = fault.Check("kafka.Consume").That(!blocks, "an option of config", "BlockRebalanceOnPoll", "left out, as the flow hands partitions over itself").Err
	if err == nil {
		err = checkTopics(ctx, client, topics)
	}
	if err != nil {
		m.stop()
		abandon()
		client.Close()
		return nil, m.blame(err)
	}
	patience, _ := client.OptValue(kgo.RequestTimeoutOverhead).(time.Duration)
	overdue, cancel := streamctx.WithGrace(ctx, patience)
	context.AfterFunc(overdue, abandon)
	m.abandon = cancel
	m.running.Go(func() { m.pollAll(m.ctx) })
	m.running.Go(m.commitRegularly)
	return m, nil
}

// checkTopics fails where the client would wait in silence: for a broker, or for a topic to be made.
func checkTopics(ctx context.Context, client *kgo.Client, topics []string) error {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation, _ = client.OptValue(kgo.AllowAutoTopicCreation).(bool)
	if patterns, _ := client.OptValue(kgo.ConsumeRegex).(bool); !patterns {
		for _, topic := range topics {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		}
	}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil && !errors.Is(err, kerr.LeaderNotAvailable) && topic.Topic != nil {
			return fmt.Errorf("topic %q: %w", *topic.Topic, err)
		}
	}
	return nil
}

// leave is called when every record has been settled.
func (m *member) leave(ctx context.Context) error {
	m.stop()
	m.running.Wait()
	err := m.commitLast(ctx)
	m.client.Close()
	m.abandon()
	m.held.mu.Lock()
	defer m.held.mu.Unlock()
	if m.held.lost != nil {
		err = errors.Join(err, m.blame(m.held.lost))
	}
	return cmp.Or(m.held.err, err)
}

func (m *member) blame(err error) error { return fmt.Errorf("kafka: group %q: %w", m.group, err) }

func (m *member) warn(text string, err error) {
	slog.WarnContext(m.ctx, text, "group", m.group, "error", err)
}
