package connect

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

const (
	maxBatchLines = 1024
	linesPerCore  = 64 // fewer are not worth a goroutine
)

// A lineFormat makes elements of lines.
type lineFormat[T any] struct {
	decode func(number int64, text []byte, to *T) error
	costly bool // decode is worth several cores
}

// decodeLines sends what the format makes of each line, unless that is millrace.ErrSkip.
func decodeLines[T any](name string, in Input, options []LineOption, format lineFormat[T]) flux.Flux[T] {
	settings, check := configureLines(name, options)
	return fromInput(check, in, func(r io.Reader) decoder[T] {
		b := &lineBatch[T]{lineFormat: format, lineSettings: settings, reader: lineReader{r: r, maxBytes: settings.maxBytes}}
		return b.next
	})
}

// A lineBatch decodes the lines that were read together, and hands them out in order.
type lineBatch[T any] struct {
	lineFormat[T]
	lineSettings
	reader lineReader
	lines  []decodedLine[T]
	taken  int
}

type decodedLine[T any] struct {
	number   int64
	text     []byte // in the reader's buffer
	element  T
	err      error
	panicked bool
}

func (b *lineBatch[T]) next(ctx context.Context, mayWait bool, to *T) error {
	for {
		if b.taken == len(b.lines) {
			if err := b.gather(mayWait); err != nil {
				return err
			}
			b.decodeAll()
		}
		line := &b.lines[b.taken]
		b.taken++
		switch {
		case line.err == nil:
			*to = line.element
			return nil
		case line.panicked:
			return line.err
		}
		if err := b.reject(ctx, Line{line.number, string(line.text)}, line.err); err != nil {
			return err
		}
	}
}

// gather takes at least one line. It reads only for the first, so the buffer stays as it is.
func (b *lineBatch[T]) gather(mayWait bool) error {
	clear(b.lines)
	b.lines, b.taken, b.reader.mayWait = b.lines[:0], 0, mayWait
	for len(b.lines) < maxBatchLines {
		text, err := b.reader.next()
		switch {
		case err == nil:
		case len(text) > 0:
			err = b.tooLong()
		case len(b.lines) > 0:
			return nil
		case isEnd(err), errors.Is(err, errWouldWait):
			return err
		default:
			return &LineError{Line{Number: b.reader.number + 1}, err}
		}
		b.lines = append(b.lines, decodedLine[T]{number: b.reader.number, text: text, err: err})
		b.reader.mayWait = false
	}
	return nil
}

func (b *lineBatch[T]) decodeAll() {
	parts := 1
	if b.costly && len(b.lines) >= 2*linesPerCore {
		parts = min(runtime.GOMAXPROCS(0), len(b.lines)/linesPerCore)
	}
	var others sync.WaitGroup
	defer others.Wait()
	for i := 1; i < parts; i++ {
		part := b.lines[i*len(b.lines)/parts : (i+1)*len(b.lines)/parts]
		others.Go(func() { b.decodePart(part) })
	}
	b.decodePart(b.lines[:len(b.lines)/parts])
}

// decodePart stops at a panic, which fails the stream when its line is reached.
func (b *lineBatch[T]) decodePart(lines []decodedLine[T]) {
	var line *decodedLine[T]
	fault.Guard(func() {
		for i := range lines {
			line = &lines[i]
			if line.err == nil {
				line.err = b.decode(line.number, line.text, &line.element)
			}
		}
	}, func(err error) { line.err, line.panicked = err, true })
}
