package connect

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

const (
	maxBatchLines = 1024
	linesPerPart  = 64 // fewer are not worth a goroutine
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
		return b
	})
}

// A lineBatch decodes the lines that were read together, and hands them out in order. It
// decodes them in parts, so helpers on other cores can work on the next ones meanwhile.
type lineBatch[T any] struct {
	lineFormat[T]
	lineSettings
	reader lineReader
	lines  []decodedLine[T]
	taken  int

	claimed atomic.Int64 // how many parts somebody has begun to decode
	parts   [maxBatchLines / linesPerPart]linePart
	helpers sync.WaitGroup
}

type linePart struct {
	decoded  atomic.Bool
	decoding sync.WaitGroup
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
			b.startDecoding()
		}
		if b.taken%linesPerPart == 0 {
			b.await(&b.parts[b.taken/linesPerPart])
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
	b.helpers.Wait()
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

func (b *lineBatch[T]) startDecoding() {
	b.claimed.Store(0)
	for i := 0; i*linesPerPart < len(b.lines); i++ {
		b.parts[i].decoded.Store(false)
		b.parts[i].decoding.Add(1)
	}
	if b.costly && len(b.lines) >= 2*linesPerPart {
		for range min(runtime.GOMAXPROCS(0), len(b.lines)/linesPerPart) - 1 {
			b.helpers.Go(func() {
				for b.decodeNextPart() {
				}
			})
		}
	}
}

// await decodes what nobody has claimed until part is ready.
func (b *lineBatch[T]) await(part *linePart) {
	for !part.decoded.Load() && b.decodeNextPart() {
	}
	part.decoding.Wait()
}

// decodeNextPart reports whether a part was left.
func (b *lineBatch[T]) decodeNextPart() bool {
	i := int(b.claimed.Add(1) - 1)
	start := i * linesPerPart
	if start >= len(b.lines) {
		return false
	}
	defer b.parts[i].decoding.Done()
	defer b.parts[i].decoded.Store(true)
	b.decodePart(b.lines[start:min(start+linesPerPart, len(b.lines))])
	return true
}

// stop returns when no helper decodes any more.
func (b *lineBatch[T]) stop() {
	b.claimed.Store(int64(len(b.parts)))
	b.helpers.Wait()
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
