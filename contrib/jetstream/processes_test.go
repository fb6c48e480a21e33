package jetstream_test

import (
	"context"
	"testing"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace/contrib/internal/fleet"
	"github.com/millrace-go/millrace/contrib/jetstream"
)

func runWorker(url string) error {
	js, err := dial(url)
	if err != nil {
		return err
	}
	defer js.Conn().Close()
	bury := func(_ context.Context, m *message, _ error) error { return fleet.Bury(numberOf(m)) }
	return fleet.Work(jetstream.Consume(js, stream, consumer, jetstream.OnFailure(bury)).Map(numberOf), jetstream.ErrPermanent)
}

func newFleet(t *testing.T, ackWait time.Duration) (*broker, *fleet.Fleet) {
	b := parallelBroker(t, natsjs.ConsumerConfig{AckWait: ackWait, MaxAckPending: 5000}, fleet.Total)
	return b, fleet.New(t, b.server.ClientURL())
}

func TestAKillAJoinAndARestartLoseNothing(t *testing.T) {
	b, f := newFleet(t, 2*time.Second)
	victim, first, second := f.StartHanging(), f.Start(), f.Start()
	f.Kill(victim)
	joiner := f.Start()
	f.AwaitWork(first, second, joiner)
	f.Reach(50)
	b.stop()
	b.start()

	f.Reach(100)
	// The victim wrote its last batch and never acknowledged it.
	f.Until(func() bool { return f.Repeats > 0 })
	f.Drain(first, second, joiner)
	t.Logf("%d repeats", f.Repeats)
}

func TestGracefulDrainsRepeatNothing(t *testing.T) {
	// With this AckWait, a message that a worker failed to hand back would stall the test.
	b, f := newFleet(t, time.Hour)
	first, second, third := f.Start(), f.Start(), f.Start()
	f.AwaitWork(first, second, third)
	f.Reach(20)
	f.Drain(first)
	f.Reach(50)
	f.Drain(second)
	f.Reach(100)
	b.await(settled)
	f.Drain(third)
	assert.Zero(t, f.Repeats)
}
