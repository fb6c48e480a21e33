package jetstream

import (
	"time"

	"github.com/nats-io/nats.go"
)

// A Message is one delivery from a consumer. Its methods are safe for concurrent use.
//
// [Consume] settles it, unless Ack, Nak or Term does so first. Only the first
// settlement counts: later ones do nothing and return nil.
type Message struct {
	delivery *nats.Msg
	ledger   *ledger
}

// A Carrier is a *[Message], or a type of yours that embeds one beside what was
// made of it.
type Carrier interface{ carried() *Message }

func (m *Message) carried() *Message { return m }

// Subject returns the subject that the message was published to.
func (m *Message) Subject() string { return m.delivery.Subject }

// Data returns the body.
func (m *Message) Data() []byte { return m.delivery.Data }

// Header returns the first value of a header, or "". Keys are case-sensitive.
func (m *Message) Header(key string) string { return m.delivery.Header.Get(key) }

// Headers returns all the headers. To continue the trace that they name, pass
// otel.ElementHeaders((*jetstream.Message).Headers) to otel.New.
func (m *Message) Headers() map[string][]string { return m.delivery.Header }

// Metadata returns the message's place in the stream and its count of deliveries.
func (m *Message) Metadata() (*nats.MsgMetadata, error) { return m.delivery.Metadata() }

// Ack tells the server that the message is done with. Call it for one that the
// pipeline drops on purpose, which would otherwise come again.
func (m *Message) Ack() error { return m.settle(func() error { return m.delivery.Ack() }) }

// Nak has the server deliver the message again after delay.
func (m *Message) Nak(delay time.Duration) error {
	return m.settle(func() error { return m.delivery.NakWithDelay(delay) })
}

// Term tells the server that the message can never be processed, and must not come again.
func (m *Message) Term() error { return m.settle(func() error { return m.delivery.Term() }) }

func (m *Message) settle(send func() error) error {
	if !m.ledger.remove(m) {
		return nil
	}
	return send()
}
