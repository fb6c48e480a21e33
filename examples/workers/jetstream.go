package main

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

const (
	lineHeader    = "Line"
	serverTimeout = 30 * time.Second
)

type jetStreamBroker struct{}

func (jetStreamBroker) serve(dir string, workers int) (address string, shutDown func(), err error) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return "", nil, err
	}
	s.Start()
	if !s.ReadyForConnections(serverTimeout) {
		err = errors.New("the embedded NATS server did not start")
	} else {
		err = createQueue(context.Background(), s.ClientURL(), workers)
	}
	if err != nil {
		s.Shutdown()
		return "", nil, err
	}
	return s.ClientURL(), s.Shutdown, nil
}

func createQueue(ctx context.Context, address string, workers int) error {
	js, err := dial(address)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	if _, err := js.CreateStream(ctx, natsjs.StreamConfig{Name: queue}); err != nil {
		return err
	}
	// Each worker needs room for a batch that it stores, one that it fills, and one that it has fetched.
	_, err = js.CreateConsumer(ctx, queue, natsjs.ConsumerConfig{Durable: group, AckWait: takeOverAfter, MaxAckPending: workers * 3 * batchSize})
	return err
}

func dial(address string) (natsjs.JetStream, error) {
	conn, err := nats.Connect(address, nats.Timeout(serverTimeout))
	if err != nil {
		return nil, err
	}
	return natsjs.New(conn, natsjs.WithDefaultTimeout(serverTimeout))
}

func (jetStreamBroker) enqueue(ctx context.Context, address string, lines flux.Flux[connect.Line]) (int64, error) {
	js, err := dial(address)
	if err != nil {
		return 0, err
	}
	defer js.Conn().Close()
	encode := func(line connect.Line) (*nats.Msg, error) {
		header := nats.Header{lineHeader: {strconv.FormatInt(line.Number, 10)}}
		return &nats.Msg{Subject: queue, Header: header, Data: []byte(line.Text)}, nil
	}
	return jetstream.Publish(js, lines, encode, maxUnconfirmed).Count().Block(ctx)
}

func (jetStreamBroker) consume(address string, reject func(context.Context, message, error) error) delivery.Flow[message] {
	decode := func(m *jetstream.Message) message { return message{m.Header(lineHeader), m.Data()} }
	onFailure := jetstream.OnFailure(func(ctx context.Context, m *jetstream.Message, err error) error { return reject(ctx, decode(m), err) })
	return delivery.Using(
		func(context.Context) (natsjs.JetStream, error) { return dial(address) },
		func(js natsjs.JetStream) delivery.Flow[message] {
			return jetstream.Consume(js, queue, group, onFailure).Map(decode)
		},
		func(_ context.Context, js natsjs.JetStream) error {
			js.Conn().Close()
			return nil
		})
}
