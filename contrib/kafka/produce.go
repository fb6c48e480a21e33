package kafka

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/delivery"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// Produced is an element whose record has been given to the client.
type Produced[T any] struct {
	Element T
	Record  *kgo.Record // with its partition and offset; nil if it was discarded unconfirmed

	record *kgo.Record
	result <-chan error
}

// Produce stores the record that encode makes of each element, and sends the element on,
// in order, once the broker has confirmed it. At most maxUnconfirmed are with the client
// and not yet sent on. The records of one partition keep their order.
//
// The stream fails if encode does, or if the client gives up on a record, which during an
// outage it does only after its RecordDeliveryTimeout. It discards a T that was never given
// to the client, and a Produced[T] that was. Such a one may be stored, even later.
func Produce[T any](client *kgo.Client, source millrace.Publisher[T], encode func(T) (*kgo.Record, error), maxUnconfirmed int) flux.Flux[Produced[T]] {
	if err := checkProduce("kafka.Produce", client, encode != nil, maxUnconfirmed); err != nil {
		return flux.Error[Produced[T]](err)
	}
	return flux.From(source).TryMap(sending(client, encode)).MapAsync(confirm[T], maxUnconfirmed)
}

// Forward is [Produce] for a flow, whose messages are thus finished only once their
// successors are stored. A value that cannot be stored fails as in any callback.
func Forward[T any](client *kgo.Client, source delivery.Flow[T], encode func(T) (*kgo.Record, error), maxUnconfirmed int) delivery.Flow[Produced[T]] {
	if err := checkProduce("kafka.Forward", client, encode != nil, maxUnconfirmed); err != nil {
		return delivery.Error[Produced[T]](err)
	}
	return source.TryMap(sending(client, encode)).MapAsync(confirm[T], maxUnconfirmed)
}

func checkProduce(name string, client *kgo.Client, canEncode bool, maxUnconfirmed int) error {
	args := fault.Check(name).Given("client", client != nil).Given("encode", canEncode).AtLeast("maxUnconfirmed", maxUnconfirmed, 1)
	if args.Err != nil {
		return args.Err
	}
	manual, _ := client.OptValue(kgo.ManualFlushing).(bool)
	return args.That(!manual, "an option of client", "ManualFlushing", "left out, or no record is ever sent").Err
}

func sending[T any](client *kgo.Client, encode func(T) (*kgo.Record, error)) func(context.Context, T) (Produced[T], error) {
	return func(ctx context.Context, element T) (Produced[T], error) {
		encoded, err := encode(element)
		if err == nil {
			err = fault.Check("kafka").Given("the record from encode", encoded != nil).Err
		}
		if err != nil {
			return Produced[T]{}, err
		}
		// The client writes to the record, which may be a consumed one that a failure handler will get.
		record, result := *encoded, make(chan error, 1)
		// When the context of a record ends, the client fails all that it has for the partition,
		// those of other streams too. So the record's cannot end, and a goroutine waits for room.
		record.Context = context.WithoutCancel(cmp.Or(record.Context, ctx))
		buffered := make(chan struct{})
		go func() {
			defer close(buffered)
			client.Produce(record.Context, &record, func(_ *kgo.Record, err error) { result <- err })
		}()
		select {
		case <-buffered:
		case <-ctx.Done():
		}
		return Produced[T]{Element: element, record: &record, result: result}, nil
	}
}

func confirm[T any](ctx context.Context, p Produced[T]) (Produced[T], error) {
	select {
	case err := <-p.result:
		if err != nil {
			return p, fmt.Errorf("kafka: producing to %q: %w", p.record.Topic, err)
		}
		p.Record = p.record
		return p, nil
	case <-ctx.Done():
		return p, context.Cause(ctx)
	}
}
