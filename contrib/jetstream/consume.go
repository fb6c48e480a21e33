package jetstream

import (
	"context"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-go/millrace/flux"
)

// Consume runs pipeline over the messages of a pull consumer, which must exist
// and have explicit acks. It acknowledges each element that comes out of the
// pipeline, and sends it on. So do the work inside pipeline, and put DrainOn first there.
//
// The pipeline's demand is the size of each fetch, up to [MaxFetch]; for quick
// work, read ahead with LimitRate. A message gets progress marks while it is held,
// up to [MaxHold], so work may outlast AckWait.
//
// A message that a stage discards is delivered again after [RedeliverAfter]. That
// includes what Filter and flux.DeadLetter drop: call [Message.Ack] or [Message.Term]
// there to be rid of it. However the stream ends, what is left is handed back at once,
// and the end waits for the server to have read every ack.
//
// The stream waits for a server that restarts, for as long as the connection tries
// to reconnect. It fails if the connection closes, if the consumer is deleted, or if
// the connection has no permission to pull or to ack.
func Consume[M Carrier](js natsjs.JetStream, stream, consumer string, pipeline func(messages flux.Flux[*Message]) flux.Flux[M], options ...Option) flux.Flux[M] {
	if js == nil || pipeline == nil {
		return flux.Error[M](invalid("Consume needs a JetStream and a pipeline, and got nil"))
	}
	settings, err := settingsOf(options)
	if err != nil {
		return flux.Error[M](err)
	}
	open := func(ctx context.Context) (*attachment, error) {
		return attach(ctx, address{js, stream, consumer}, settings)
	}
	use := func(a *attachment) flux.Flux[M] {
		// A hook sees batches only of its own type, hence the last two.
		return pipeline(a.messages()).
			TryMap(func(_ context.Context, element M) (M, error) { return element, a.acknowledge(element) }).
			DoOnDiscard(a.ledger.discard).
			DoOnDiscard(func(m *Message) { a.ledger.discard(m) }).
			DoOnDiscard(func(m M) { a.ledger.discard(m) })
	}
	return flux.Using(open, use, func(_ context.Context, a *attachment) error { return a.close() })
}
