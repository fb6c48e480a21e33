package jetstream

import (
	"time"

	"github.com/nats-io/nats.go"
)

// A Message is one delivery from a consumer. Its flow acknowledges it.
type Message struct {
	delivery *nats.Msg
	stored   *nats.MsgMetadata // of one that was read from the stream, and not delivered

	index         int       // in its ledger
	noticed       time.Time // when the marks of progress first found it held
	filled        bool      // it took the last of the consumer's MaxAckPending
	suspended     bool      // it is postponed, and not in the stages
	postponements int
	verdict       verdict
	unfinished    error // why, if its flow has settled it so
}

// A verdict is what has become of a message's failure.
type verdict int

const (
	sound     verdict = iota
	retry             // it is to come again, after a delay
	postponed         // likewise, but without going back to the server
	buried            // it is done with, as a dead letter
	abandoned         // it was logged, since no handler took it
	refused           // the handler did not take it, and it has no delivery left
)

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
func (m *Message) Metadata() (*nats.MsgMetadata, error) {
	if m.stored != nil {
		return m.stored, nil
	}
	return m.delivery.Metadata()
}

// place is Metadata's sequence and count. What the server never leaves out reads as a first delivery.
func (m *Message) place() (sequence uint64, deliveries int) {
	meta, err := m.Metadata()
	if err != nil {
		return 0, 1
	}
	return meta.Sequence.Stream, max(int(meta.NumDelivered), 1)
}

// answer tells the server of any verdict but retry and postponed. An abandoned message is left to run out
// of deliveries, since a work queue would delete one that was terminated.
func (m *Message) answer(v verdict) error {
	switch v {
	case buried:
		return m.delivery.Term()
	case abandoned:
		_ = m.delivery.Nak() // see ledger
		return nil
	case refused:
		// After a nak the server would send its one notice at once, when this flow has just
		// ended. After AckWait the next run may be there to hear it.
		return nil
	}
	return m.delivery.Ack()
}
