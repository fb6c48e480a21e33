package main

import (
	"context"
	"errors"
	"hash/crc64"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

var (
	errChanged = errors.New("the input has changed since the last run")
	crcTable   = crc64.MakeTable(crc64.ECMA)
)

// A position names a row by its line and a checksum of the rows up to it, so a row of
// another input, or of one that was edited, is never taken for it.
type position struct {
	line int64
	sum  int64 // SQLite has no unsigned integers
}

func (p position) after(line connect.Line) position {
	return position{line.Number, int64(crc64.Update(uint64(p.sum), crcTable, []byte(line.Text+"\n")))}
}

// resume sends the rows that follow done. It fails with errChanged, before it has sent
// any, if the input does not pass through that position.
func resume(lines flux.Flux[connect.Row[payment]], done position, counts *tally) flux.Flux[*row] {
	return flux.Defer(func(context.Context) flux.Flux[*row] {
		var at position
		rows := lines.TryMap(func(_ context.Context, line connect.Row[payment]) (*row, error) {
			behind := at.line < done.line
			at = at.after(line.Line)
			counts.read.Add(1)
			switch {
			case !behind:
				return &row{position: at, text: line.Text, payment: line.Value}, nil
			case at.line < done.line || at == done:
				counts.earlier.Add(1)
				return nil, millrace.ErrSkip
			}
			return nil, errChanged
		})
		return rows.ConcatWith(flux.Defer(func(context.Context) flux.Flux[*row] {
			if at.line < done.line {
				return flux.Error[*row](errChanged)
			}
			return flux.Empty[*row]()
		}))
	})
}
