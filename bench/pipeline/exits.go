package pipeline

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/millrace-go/millrace/connect"
)

// An exit is a way out of a pipeline.
type exit struct {
	name    string
	flux    func(context.Context, stream, *checksum) error
	plain   func(loop, *checksum) error
	channel bool // the consumer reads a channel
}

var exits = []exit{
	{name: "ForEach", plain: forEach, flux: func(ctx context.Context, s stream, sum *checksum) error { return s.ForEach(ctx, sum.add) }},
	{name: "Reduce.Block", plain: forEach, flux: func(ctx context.Context, s stream, sum *checksum) (err error) {
		*sum, err = s.Reduce(*sum, func(sum checksum, v item) checksum { return sum.with(v.Value) }).Block(ctx)
		return err
	}},
	{name: "ToSlice", plain: func(s loop, sum *checksum) error { return sum.addAll(collect(s, 0)) },
		flux: func(ctx context.Context, s stream, sum *checksum) error { return sum.addAll(s.ToSlice(ctx)) }},
	{name: "Seq", plain: forEach, flux: func(ctx context.Context, s stream, sum *checksum) error {
		for v, err := range s.Seq(ctx) {
			if err != nil {
				return err
			}
			*sum = sum.with(v.Value)
		}
		return nil
	}},
	{name: "ToChan", plain: forEach, channel: true, flux: func(ctx context.Context, s stream, sum *checksum) error {
		elements, stop := connect.ToChan(ctx, s)
		for v := range elements {
			*sum = sum.with(v.Value)
		}
		return stop()
	}},
	{name: "WriteJSONLines", plain: func(s loop, sum *checksum) error { return writeJSONLines(sum, s) },
		flux: func(ctx context.Context, s stream, sum *checksum) error { return connect.WriteJSONLines(ctx, sum, s) }},
}

func forEach(s loop, sum *checksum) error { return s(sum.add) }

func writeJSONLines(w io.Writer, s loop) error {
	buffered := bufio.NewWriter(w)
	encoder := json.NewEncoder(buffered)
	if err := s(func(v item) error { return encoder.Encode(v) }); err != nil {
		return err
	}
	return buffered.Flush()
}

// A checksum adds up values or bytes. With a factor above 1, it depends on their order.
type checksum struct{ factor, total int }

func (c checksum) with(v int) checksum { return checksum{c.factor, c.factor*c.total + v} }

func (c *checksum) add(v item) error {
	*c = c.with(v.Value)
	return nil
}

func (c *checksum) addAll(all []item, err error) error {
	if err != nil {
		return err
	}
	return emitAll(all, c.add)
}

func (c *checksum) Write(p []byte) (int, error) {
	sum := *c
	for _, b := range p {
		sum = sum.with(int(b))
	}
	*c = sum
	return len(p), nil
}
