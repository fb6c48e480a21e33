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
)

const (
	stream     = "PAYMENTS"
	subject    = "payments"
	consumer   = "workers"
	lineHeader = "Line"

	ackWait       = 4 * time.Second // how long the rows of a dead worker wait
	serverTimeout = 30 * time.Second
)

func startServer(dir string) (*server.Server, error) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir, NoSigs: true})
	if err != nil {
		return nil, err
	}
	if s.Start(); !s.ReadyForConnections(serverTimeout) {
		s.Shutdown()
		return nil, errors.New("the embedded NATS server did not start")
	}
	return s, nil
}

func dial(url string) (natsjs.JetStream, error) {
	conn, err := nats.Connect(url, nats.Timeout(serverTimeout))
	if err != nil {
		return nil, err
	}
	return natsjs.New(conn, natsjs.WithDefaultTimeout(serverTimeout))
}

func createQueue(ctx context.Context, js natsjs.JetStream, workers int) (natsjs.Consumer, error) {
	if _, err := js.CreateStream(ctx, natsjs.StreamConfig{Name: stream, Subjects: []string{subject}}); err != nil {
		return nil, err
	}
	// Each worker needs room for a batch that it stores, one that it fills, and its calls.
	room := workers * (2*batchSize + concurrency)
	return js.CreateConsumer(ctx, stream, natsjs.ConsumerConfig{Durable: consumer, AckWait: ackWait, MaxAckPending: room})
}

func encode(line connect.Line) (*nats.Msg, error) {
	header := nats.Header{lineHeader: {strconv.FormatInt(line.Number, 10)}}
	return &nats.Msg{Subject: subject, Header: header, Data: []byte(line.Text)}, nil
}
