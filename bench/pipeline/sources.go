package pipeline

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/sinks"
)

// An input is the elements of one stream, in memory and as a file of JSON Lines.
type input struct {
	items []item
	path  string
}

func (in *input) create(n int) (cleanup func() error, _ error) {
	file, err := os.CreateTemp("", "millrace-bench-*.jsonl")
	if err != nil {
		return nil, err
	}
	in.items, in.path = make([]item, n), file.Name()
	for i := range in.items {
		in.items[i] = work.NewItem(i)
	}
	cleanup = func() error { return os.Remove(in.path) }
	if err := errors.Join(writeJSONLines(file, fromSlice(context.Background(), in)), file.Close()); err != nil {
		return nil, errors.Join(err, cleanup())
	}
	return cleanup, nil
}

type source struct {
	name     string
	flux     func(context.Context, *input) stream
	plain    func(context.Context, *input) loop
	producer bool // the elements come from another goroutine
}

var sources = []source{
	{name: "FromSlice", plain: fromSlice, flux: func(_ context.Context, in *input) stream { return flux.FromSlice(in.items) }},
	{name: "FromSeq", plain: fromSeq, flux: func(_ context.Context, in *input) stream { return flux.FromSeq(slices.Values(in.items)) }},
	{name: "FromChan", plain: fromSlice, producer: true, flux: func(ctx context.Context, in *input) stream {
		elements, _ := produce(ctx, fromSlice(ctx, in), len(in.items)) // it fails only with ctx, which the stream has too
		return flux.FromChan(elements)
	}},
	{name: "sink", plain: fromSlice, producer: true, flux: func(ctx context.Context, in *input) stream {
		sink := sinks.NewUnicast[item]()
		go func() { work.End(sink, emitAll(in.items, func(v item) error { return sink.Emit(ctx, v) })) }()
		return sink.Flux()
	}},
	{name: "JSONLines(File)", plain: fromFile, flux: func(_ context.Context, in *input) stream {
		return connect.JSONLines[item](connect.File(in.path))
	}},
}

func fromSlice(ctx context.Context, in *input) loop {
	return func(emit func(item) error) error {
		for _, v := range in.items {
			if err := emitUnlessCancelled(ctx, v, emit); err != nil {
				return err
			}
		}
		return nil
	}
}

func fromSeq(ctx context.Context, in *input) loop {
	seq := slices.Values(in.items)
	return func(emit func(item) error) error {
		for v := range seq {
			if err := emitUnlessCancelled(ctx, v, emit); err != nil {
				return err
			}
		}
		return nil
	}
}

func fromFile(ctx context.Context, in *input) loop {
	return func(emit func(item) error) error {
		file, err := os.Open(in.path)
		if err != nil {
			return err
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		for lines.Scan() {
			var v item
			if err := json.Unmarshal(lines.Bytes(), &v); err != nil {
				return err
			}
			if err := emitUnlessCancelled(ctx, v, emit); err != nil {
				return err
			}
		}
		return lines.Err()
	}
}

func emitUnlessCancelled(ctx context.Context, v item, emit func(item) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return emit(v)
}
