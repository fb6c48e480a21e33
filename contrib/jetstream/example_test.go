package jetstream_test

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/contrib/jetstream"
	"github.com/millrace-go/millrace/flux"
)

func Example() {
	ctx := context.Background()
	js, shutDown := startExampleServer(ctx)
	defer shutDown()

	encode := func(name string) (*nats.Msg, error) { return &nats.Msg{Subject: "jobs", Data: []byte(name)}, nil }
	stored, err := jetstream.Publish(js, flux.Just("wheat", "rye", "barley"), encode, 256).Count().Block(ctx)
	fmt.Println(stored, err)

	stop, drain := context.WithCancel(ctx) // in a service, from signal.NotifyContext
	defer drain()
	grind := func(_ context.Context, m *jetstream.Message) (string, error) { return string(m.Data()), nil }
	report := func(grain string) error {
		if fmt.Println(grain); grain == "barley" {
			drain()
		}
		return nil
	}
	deadLetter := func(_ context.Context, m *jetstream.Message, err error) error {
		fmt.Println("dead letter:", string(m.Data()), err)
		return nil
	}

	err = jetstream.Consume(js, "JOBS", "workers", jetstream.OnFailure(deadLetter)).
		DrainOn(stop).
		MapAsync(grind, 16).
		ForEach(ctx, report)
	fmt.Println(err)
	// Output:
	// 3 <nil>
	// wheat
	// rye
	// barley
	// <nil>
}

func startExampleServer(ctx context.Context) (js natsjs.JetStream, shutDown func()) {
	dir := must(os.MkdirTemp("", "jetstream"))
	embedded := must(server.NewServer(&server.Options{DontListen: true, JetStream: true, StoreDir: dir, NoSigs: true}))
	embedded.Start()
	conn := must(nats.Connect("", nats.InProcessServer(embedded), nats.Timeout(time.Minute)))
	js = must(natsjs.New(conn))
	must(js.CreateStream(ctx, natsjs.StreamConfig{Name: "JOBS", Subjects: []string{"jobs"}}))
	must(js.CreateConsumer(ctx, "JOBS", natsjs.ConsumerConfig{Durable: "workers"}))
	return js, func() {
		conn.Close()
		embedded.Shutdown()
		_ = os.RemoveAll(dir)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
