package kafka

import (
	"context"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/flow"
	"github.com/millrace-go/millrace/schedulers"
)

// Consume returns the flow of one member of a consumer group. Each run makes a client of
// its own from config, which names the brokers and the credentials. The flow sets the
// options for the group, the topics, commits and the rebalance callbacks itself, and refuses
// BlockRebalanceOnPoll.
//
// Partitions take turns, each in its own order, so MapAsyncByKey runs many records of one
// partition at once and keeps the order of each key. Once a second, and at the end, the
// longest finished prefix of each partition is committed. A record that fails goes to
// [OnFailure], or fails the flow. The refusal of a guard or a scheduler fails the flow, and
// the next run starts at that record.
//
// A partition that is slow is paused, and the others go on: see [Window]. One partition of
// several gets at most three quarters of the concurrency of each MapAsyncByKey,
// MapAsyncUnordered and FlatMap that comes before any batch, and its other records wait
// above that stage. A stage that keeps the order of all records waits for the slowest.
//
// When a partition is revoked, its records in flight get half of the client's
// RebalanceTimeout to finish, and are committed before it is handed over. Those that are
// left then, or when a partition is lost, have their work cancelled and are never committed.
//
// The flow fails if no broker answers at the start, if a topic does not exist, if the broker
// refuses a commit for good, if the last commit fails, or on an error that the client cannot retry.
func Consume(config []kgo.Opt, group string, topics []string, options ...Option) delivery.Flow[*Record] {
	s, err := configure(fault.Check("kafka.Consume").
		That(group != "", "group", "empty", "a name").
		That(len(topics) > 0 && !slices.Contains(topics, ""), "topics", topics, "one name or more"), options)
	if err != nil {
		return delivery.Error[*Record](err)
	}
	open := func(ctx context.Context) (*member, error) { return join(ctx, config, group, topics, s.window) }
	use := func(m *member) delivery.Flow[*Record] {
		records := flux.Generate(struct{}{}, m.held.next).SubscribeOn(schedulers.Goroutines())
		var options []delivery.Option
		if s.onFailure != nil {
			options = append(options, delivery.OnFailure(s.onFailure))
		}
		return delivery.From(flow.Source[*Record]{Publisher: records, Log: m.held}, m.held.settle, options...)
	}
	return delivery.Using(open, use, func(ctx context.Context, m *member) error { return m.leave(ctx) })
}
