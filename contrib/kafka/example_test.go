package kafka_test

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/contrib/kafka"
	"github.com/millrace-go/millrace/flux"
)

func Example() {
	ctx := context.Background()
	cluster := kfake.MustCluster(kfake.SeedTopics(3, "jobs"))
	defer cluster.Close()
	config := []kgo.Opt{kgo.SeedBrokers(cluster.ListenAddrs()...)}
	client, err := kgo.NewClient(config...)
	if err != nil {
		panic(err)
	}
	defer client.Close()

	encode := func(name string) (*kgo.Record, error) {
		return &kgo.Record{Topic: "jobs", Key: []byte("mill 1"), Value: []byte(name)}, nil
	}
	stored, err := kafka.Produce(client, flux.Just("wheat", "rye", "barley"), encode, 256).Count().Block(ctx)
	fmt.Println(stored, err)

	stop, drain := context.WithCancel(ctx) // in a service, from signal.NotifyContext
	defer drain()
	grind := func(_ context.Context, r *kafka.Record) (string, error) { return string(r.Value), nil }
	report := func(grain string) error {
		if fmt.Println(grain); grain == "barley" {
			drain()
		}
		return nil
	}

	err = kafka.Consume(config, "workers", []string{"jobs"}).
		DrainOn(stop).
		MapAsyncByKey(func(r *kafka.Record) string { return string(r.Key) }, grind, 64).
		ForEach(ctx, report)
	fmt.Println(err)
	// Output:
	// 3 <nil>
	// wheat
	// rye
	// barley
	// <nil>
}
