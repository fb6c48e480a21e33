package jetstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/millrace-go/millrace"
	streamctx "github.com/millrace-go/millrace/context"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/internal/fault"
)

// ErrPermanent marks a failure that another delivery cannot cure, such as a body that does
// not parse. Wrap it in a callback's error, and the message goes to [OnFailure] at once.
var ErrPermanent = errors.New("jetstream: permanent failure")

const gaveUp = "jetstream: giving up on a message"

// deadLetters gives the user's handler, or the log, each message that will not come again.
type deadLetters struct {
	address
	ctx    context.Context // of the run
	handle func(context.Context, *Message, error) error
	abort  func(error)

	pending sync.WaitGroup
	serial  sync.Mutex // keeps those that come in hundreds from swamping the handler
	overdue bool       // under serial: a call has outlasted its grace

	// owed has the sequence of each message that has no delivery left, from when the handler
	// gets it until the handler has taken it. Any that remain are the flow's error.
	owed   map[uint64]bool
	owedMu sync.Mutex
}

// buryLast is bury for a message that has no delivery left. The flow's end, or the server's
// notice, may bring one here that the handler has refused or is still working on.
func (d *deadLetters) buryLast(ctx context.Context, m *Message, why error) (verdict, error) {
	if d.handle == nil {
		return d.bury(ctx, m, why)
	}
	sequence, _ := m.place()
	if !d.owe(sequence) {
		return refused, nil
	}
	if _, err := d.bury(ctx, m, why); err != nil {
		return refused, err
	}
	d.clearDebt(m)
	return buried, nil
}

func (d *deadLetters) clearDebt(m *Message) {
	sequence, _ := m.place()
	d.owedMu.Lock()
	defer d.owedMu.Unlock()
	delete(d.owed, sequence)
}

// owe reports whether the message was not owed already.
func (d *deadLetters) owe(sequence uint64) bool {
	d.owedMu.Lock()
	defer d.owedMu.Unlock()
	before := d.owed[sequence]
	d.owed[sequence] = true
	return !before
}

// lost names the messages that are owed, once no handler is running.
func (d *deadLetters) lost() error {
	if len(d.owed) == 0 {
		return nil
	}
	sequences := slices.Sorted(maps.Keys(d.owed))
	return d.blame(fmt.Errorf("OnFailure did not take the messages with the sequences %v, and they will not be delivered again: read them from the stream with GetMsg", sequences))
}

// bury returns the handler's error.
func (d *deadLetters) bury(ctx context.Context, m *Message, why error) (verdict, error) {
	if d.handle == nil {
		d.log(ctx, slog.LevelError, gaveUp, m, why)
		if errors.Is(why, ErrPermanent) {
			return buried, nil
		}
		return abandoned, nil
	}
	if err := d.handle(ctx, m, why); err != nil && !errors.Is(err, millrace.ErrSkip) {
		d.log(ctx, slog.LevelError, "jetstream: OnFailure did not take a message", m, errors.Join(why, err))
		return abandoned, err
	}
	return buried, nil
}

// buryLater is for a message that has left the flow unfinished.
func (d *deadLetters) buryLater(m *Message, why error) {
	d.pending.Go(func() {
		d.serial.Lock()
		defer d.serial.Unlock()
		ctx := d.ctx
		if !d.overdue { // a cancellation must neither skip the handler nor wait on it for ever
			var cancel context.CancelFunc
			ctx, cancel = streamctx.WithGrace(d.ctx, d.js.Options().DefaultTimeout)
			defer cancel()
			defer func() { d.overdue = ctx.Err() != nil }()
		}
		fault.Guard(func() {
			v, err := d.buryLast(ctx, m, why)
			if err != nil {
				d.abort(err)
			}
			if m.stored == nil {
				_ = m.answer(v) // if it is lost, the server's notice follows
			}
		}, d.abort)
	})
}

// watch takes the server's notices of messages that have used up their deliveries, as when
// their process was killed. Each notice goes to one of the processes that are running.
func (d *deadLetters) watch() (stop func(), err error) {
	conn := d.js.Conn()
	subject := "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES." + d.stream + "." + d.name
	subscription, err := conn.QueueSubscribe(subject, "millrace", d.expired)
	if err != nil {
		return nil, err
	}
	_, stop, err = drainer(conn, subscription)
	return stop, err
}

func (d *deadLetters) expired(notice *nats.Msg) {
	var event struct {
		Sequence   uint64 `json:"stream_seq"`
		Deliveries uint64 `json:"deliveries"`
	}
	why := fmt.Errorf("%w: it has used up its deliveries", delivery.ErrUnfinished)
	err := json.Unmarshal(notice.Data, &event)
	m := &Message{stored: &nats.MsgMetadata{
		Stream: d.stream, Consumer: d.name, Sequence: nats.SequencePair{Stream: event.Sequence}, NumDelivered: event.Deliveries,
	}}
	if err == nil && d.handle != nil {
		err = d.load(m)
	}
	if err != nil {
		d.log(d.ctx, slog.LevelError, gaveUp, m, errors.Join(why, err))
		return
	}
	d.buryLater(m, why)
}

func (d *deadLetters) load(m *Message) error {
	ctx := context.WithoutCancel(d.ctx) // with no deadline, the client sets its own
	stream, err := d.js.Stream(ctx, d.stream)
	if err != nil {
		return err
	}
	raw, err := stream.GetMsg(ctx, m.stored.Sequence.Stream)
	if err != nil {
		return err
	}
	m.delivery, m.stored.Timestamp = &nats.Msg{Subject: raw.Subject, Header: raw.Header, Data: raw.Data}, raw.Time
	return nil
}

func (a address) log(ctx context.Context, level slog.Level, text string, m *Message, err error) {
	sequence, deliveries := m.place()
	slog.Log(ctx, level, text, "stream", a.stream, "consumer", a.name, "sequence", sequence, "deliveries", deliveries, "error", err)
}
