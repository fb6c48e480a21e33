package main

import (
	"context"
	"time"

	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
)

const (
	queue = "payments"
	group = "workers"

	maxUnconfirmed = 1024
	takeOverAfter  = 4 * time.Second // how long the rows of a dead worker wait
)

// A broker is all that differs between NATS JetStream and Kafka.
type broker interface {
	// serve starts an embedded server, with an empty queue.
	serve(dir string, workers int) (address string, shutDown func(), err error)
	// enqueue returns how many lines it has stored.
	enqueue(ctx context.Context, address string, lines flux.Flux[connect.Line]) (int64, error)
	// consume returns a worker's share of the queue. Reject gets the lines that fail.
	consume(address string, reject func(context.Context, message, error) error) delivery.Flow[message]
}

var brokers = map[string]broker{"jetstream": jetStreamBroker{}, "kafka": kafkaBroker{}}

// A message is a line of the input, as either broker carries it.
type message struct {
	line string
	text []byte
}
