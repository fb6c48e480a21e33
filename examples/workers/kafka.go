package main

import (
	"context"
	"strconv"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/contrib/kafka"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

// kafkaBroker runs on kfake, which speaks Kafka's protocol and keeps its log in memory.
type kafkaBroker struct{}

func (kafkaBroker) serve(_ string, workers int) (address string, shutDown func(), err error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(int32(2*workers), queue), kfake.GroupMinSessionTimeout(takeOverAfter))
	if err != nil {
		return "", nil, err
	}
	return cluster.ListenAddrs()[0], cluster.Close, nil
}

func (kafkaBroker) enqueue(ctx context.Context, address string, lines flux.Flux[connect.Line]) (int64, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	if err != nil {
		return 0, err
	}
	defer client.Close()
	encode := func(line connect.Line) (*kgo.Record, error) {
		return &kgo.Record{Topic: queue, Key: strconv.AppendInt(nil, line.Number, 10), Value: []byte(line.Text)}, nil
	}
	return kafka.Produce(client, lines, encode, maxUnconfirmed).Count().Block(ctx)
}

func (kafkaBroker) consume(address string, reject func(context.Context, message, error) error) delivery.Flow[message] {
	decode := func(r *kafka.Record) message { return message{string(r.Key), r.Value} }
	onFailure := kafka.OnFailure(func(ctx context.Context, r *kafka.Record, err error) error { return reject(ctx, decode(r), err) })
	config := []kgo.Opt{
		kgo.SeedBrokers(address), kgo.SessionTimeout(takeOverAfter), kgo.HeartbeatInterval(takeOverAfter / 20),
		kgo.RebalanceTimeout(2 * takeOverAfter), // for a worker that dies in the middle of one
	}
	return kafka.Consume(config, group, []string{queue}, onFailure).Map(decode)
}
