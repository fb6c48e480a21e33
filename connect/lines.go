package connect

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/fault"
)

// DefaultMaxLineBytes is the longest line that is read without [MaxLineBytes].
const DefaultMaxLineBytes = 16 << 20

const byteOrderMark = "\uFEFF"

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

// A LineOption changes how [Lines], [JSONLines], [CSV] and their kin read.
type LineOption func(*lineSettings)

type lineSettings struct {
	maxBytes  int
	onBadLine func(context.Context, *LineError) error
}

func configureLines(name string, options []LineOption) (lineSettings, fault.Args) {
	settings, check := configure(name, lineSettings{DefaultMaxLineBytes, func(_ context.Context, bad *LineError) error { return bad }}, options)
	return settings, check.AtLeast("MaxLineBytes", settings.maxBytes, 1).Given("OnBadLine", settings.onBadLine != nil)
}

// reject returns nil if the stream may go on without a line that did not decode.
func (s lineSettings) reject(ctx context.Context, line Line, reason error) error {
	if isSkip(reason) {
		return nil
	}
	err := unlessSkip(s.onBadLine(ctx, &LineError{line, reason}))
	if isEnd(err) { // it would pass for the end of the input
		return &LineError{line, err}
	}
	return err
}

func (s lineSettings) tooLong() error {
	return fmt.Errorf("%w: MaxLineBytes is %d", ErrLineTooLong, s.maxBytes)
}

// MaxLineBytes sets the length of the longest line, not counting its ending.
// For [CSV] it limits a row.
func MaxLineBytes(n int) LineOption { return func(s *lineSettings) { s.maxBytes = n } }

// OnBadLine gives handle each line that is too long or does not decode. If it
// returns nil or millrace.ErrSkip the line is skipped; any other error fails the stream.
func OnBadLine(handle func(ctx context.Context, bad *LineError) error) LineOption {
	return func(s *lineSettings) { s.onBadLine = handle }
}

// Lines sends the lines of in without their endings. LF, CRLF and a missing last
// newline read alike, and so do UTF-8 and UTF-16 with a byte order mark.
//
// It holds the longest line so far, and up to 64 KiB that it has read ahead. A line
// past [MaxLineBytes] or a failed read is a [*LineError]; a line that a failure or
// a cancellation cut short is never sent.
func Lines(in Input, options ...LineOption) flux.Flux[string] {
	return decodeLines("Lines", in, options, lineFormat[string]{decode: func(_ int64, text []byte, to *string) error {
		*to = string(text)
		return nil
	}})
}

// NumberedLines is [Lines] with the number of each line, for later stages that
// must say where a bad one came from.
func NumberedLines(in Input, options ...LineOption) flux.Flux[Line] {
	return decodeLines("NumberedLines", in, options, lineFormat[Line]{decode: func(number int64, text []byte, to *Line) error {
		*to = Line{number, string(text)}
		return nil
	}})
}
