package connect

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// DefaultMaxLineBytes is the longest line that is read without [MaxLineBytes].
const DefaultMaxLineBytes = 16 << 20

const (
	readAhead     = 64 << 10
	byteOrderMark = "\uFEFF"
)

// ErrLineTooLong is the Err of a [LineError] for a line past [MaxLineBytes].
var ErrLineTooLong = errors.New("too long")

// A Line is a line of text without its ending. The first has Number 1.
type Line struct {
	Number int64
	Text   string
}

// A LineError is a line that could not be read, decoded or written. Of a line
// that is too long, Text holds only the start.
type LineError struct {
	Line
	Err error
}

func (e *LineError) Error() string { return fmt.Sprintf("connect: line %d: %v", e.Number, e.Err) }

// Unwrap returns Err.
func (e *LineError) Unwrap() error { return e.Err }

// A LineOption changes how [Lines], [NumberedLines] and [JSONLines] read.
type LineOption func(*lineSettings)

type lineSettings struct {
	maxBytes  int
	onBadLine func(context.Context, *LineError) error
}

// MaxLineBytes sets the length of the longest line, not counting its ending.
func MaxLineBytes(n int) LineOption { return func(s *lineSettings) { s.maxBytes = n } }

// OnBadLine gives handle each line that is too long or does not decode. If it
// returns nil the line is skipped; otherwise its error fails the stream.
func OnBadLine(handle func(ctx context.Context, bad *LineError) error) LineOption {
	return func(s *lineSettings) { s.onBadLine = handle }
}

// Lines sends the lines of in without their endings. LF, CRLF and a missing last
// newline read alike, and a leading UTF-8 byte order mark is dropped.
//
// It holds the longest line so far, and up to 64 KiB that it has read ahead. A line
// past [MaxLineBytes] or a failed read is a [*LineError]; a line that a failure or
// a cancellation cut short is never sent.
func Lines(in Input, options ...LineOption) flux.Flux[string] {
	return decodeLines("Lines", in, options, func(_ int64, text []byte) (string, error) { return string(text), nil })
}

// NumberedLines is [Lines] with the number of each line, for later stages that
// must say where a bad one came from.
func NumberedLines(in Input, options ...LineOption) flux.Flux[Line] {
	return decodeLines("NumberedLines", in, options, func(number int64, text []byte) (Line, error) {
		return Line{number, string(text)}, nil
	})
}

// decodeLines sends what decode makes of each line, unless that is millrace.ErrSkip.
func decodeLines[T any](name string, in Input, options []LineOption, decode func(number int64, text []byte) (T, error)) flux.Flux[T] {
	settings := configure(lineSettings{DefaultMaxLineBytes, func(_ context.Context, bad *LineError) error { return bad }}, options)
	check := fault.Check(name).AtLeast("MaxLineBytes", settings.maxBytes, 1).Given("OnBadLine", settings.onBadLine != nil)
	return fromInput(check, in, func(ctx context.Context, r io.Reader, emit func(T) bool) error {
		lines := lineReader{r: bufio.NewReaderSize(r, readAhead), maxBytes: settings.maxBytes}
		for {
			var element T
			text, err := lines.next()
			switch {
			case err == nil:
				element, err = decode(lines.number, text)
			case isEnd(err):
				return nil
			case !errors.Is(err, ErrLineTooLong):
				return blame(ctx, &LineError{Line{Number: lines.number}, err})
			}
			if err == nil {
				if !emit(element) {
					return nil
				}
			} else if !errors.Is(err, millrace.ErrSkip) {
				if err := settings.onBadLine(ctx, &LineError{Line{lines.number, string(text)}, err}); err != nil {
					return err
				}
			}
		}
	})
}

// A lineReader differs from bufio.Scanner in two ways that matter here: it can go
// on after a line that is too long, and it gives no partial line before an error.
type lineReader struct {
	r          *bufio.Reader
	maxBytes   int
	number     int64
	line       []byte
	unfinished bool // the rest of the last line is still unread
	ended      bool // a terminal would wait for a second end of input
}

// next returns a line that is valid until the next call, or io.EOF.
func (l *lineReader) next() ([]byte, error) {
	for l.unfinished {
		if _, err := l.piece(); err != nil {
			return nil, err
		}
	}
	if l.ended {
		return nil, io.EOF
	}
	l.number++
	l.line = l.line[:0]
	for {
		piece, err := l.piece()
		if err != nil {
			return nil, err
		}
		if l.number == 1 && len(l.line) == 0 {
			piece = bytes.TrimPrefix(piece, []byte(byteOrderMark))
		}
		l.line = append(l.line, piece...)
		text := bytes.TrimSuffix(bytes.TrimSuffix(l.line, []byte("\n")), []byte("\r"))
		switch {
		case len(text) > l.maxBytes:
			return text[:l.maxBytes], fmt.Errorf("%w: MaxLineBytes is %d", ErrLineTooLong, l.maxBytes)
		case l.ended && len(l.line) == 0:
			return nil, io.EOF
		case !l.unfinished:
			return text, nil
		}
	}
}

// piece reads to the end of the line, or as far as the buffer goes.
func (l *lineReader) piece() ([]byte, error) {
	piece, err := l.r.ReadSlice('\n')
	l.unfinished, l.ended = errors.Is(err, bufio.ErrBufferFull), isEnd(err)
	if l.unfinished || l.ended {
		err = nil
	}
	return piece, err
}
