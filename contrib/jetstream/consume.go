package jetstream

import (
	"context"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/internal/flow"
)

// Consume returns the flow of a pull consumer, which must exist and have explicit acks.
// A message is acknowledged when it is finished, and gets progress marks until then, so
// work may outlast AckWait: see [MaxHold].
//
// A message that fails in a callback is logged and delivered again after a growing delay,
// and the flow goes on: see [RedeliverAfter]. After the consumer's MaxDeliver it goes to
// [OnFailure], or is logged as an error. Without a MaxDeliver that happens at its 20th delivery,
// and one that is only logged still comes again. However the flow ends, what is unfinished
// is handed back at once, and the end waits for the server to have read every ack.
//
// A message whose work a guard or a scheduler refuses comes again after such a delay too. If the
// consumer has a MaxDeliver, or from its 10th delivery, the flow keeps it meanwhile, so that
// it uses up no delivery.
//
// A panic in a callback, or an error from OnFailure, fails the flow. It drains first, so that
// the other messages use up no delivery.
//
// It fetches what the stages ask for, and ahead of that what they have lately taken in
// 10 ms, up to [MaxFetch]. So slow work is shared fairly between processes. A drain stops
// the fetching, and finishes all that the server has delivered.
//
// The flow waits for a server that restarts, for as long as the connection tries
// to reconnect. It fails if the connection closes, if the consumer is deleted, or if
// the connection has no permission to pull or to ack.
func Consume(js natsjs.JetStream, stream, consumer string, options ...Option) delivery.Flow[*Message] {
	if js == nil {
		return delivery.Error[*Message](invalid("Consume needs a JetStream, and got nil"))
	}
	settings, err := settingsOf(options)
	if err != nil {
		return delivery.Error[*Message](err)
	}
	open := func(ctx context.Context) (*attachment, error) {
		return attach(ctx, address{js, stream, consumer}, settings)
	}
	use := func(a *attachment) delivery.Flow[*Message] {
		source := flow.Source[*Message]{Publisher: a.messages(), Log: a, OnRefusal: a.ledger.refuse}
		return delivery.From(source, a.settle, delivery.OnFailure(a.ledger.fail))
	}
	return delivery.Using(open, use, func(_ context.Context, a *attachment) error { return a.close() })
}
