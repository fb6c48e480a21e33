package connect

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// WriteLines writes each element of src and a newline to w, in one Write, and
// returns when the stream has ended. It neither buffers nor closes w, and takes
// an element only when the last has been written. One that it cannot write goes to a
// DoOnDiscard at the end of src.
//
// An element that [Lines] would not read back the same is a [*LineError]: one that
// holds a newline or ends in a CR, or a first one that starts with a byte order mark.
func WriteLines(ctx context.Context, w io.Writer, src millrace.Publisher[string]) error {
	first := true
	return writeEncoded(ctx, "WriteLines", w, src, func(to *bytes.Buffer, text string) error {
		switch {
		case strings.Contains(text, "\n"):
			return errors.New("the text holds a newline")
		case strings.HasSuffix(text, "\r"):
			return errors.New("the text ends in a CR, which would be read as part of the line ending")
		case first && startsWithMark(text):
			return errors.New("the text starts with a byte order mark, which would not be read back")
		}
		first = false
		to.WriteString(text)
		return to.WriteByte('\n')
	})
}

func startsWithMark(text string) bool {
	return slices.ContainsFunc([]string{byteOrderMark, "\xFF\xFE", "\xFE\xFF"}, func(mark string) bool { return strings.HasPrefix(text, mark) })
}

// An encoder appends one element, with whatever ends it, or else nothing.
type encoder[T any] func(to *bytes.Buffer, element T) error

func writeEncoded[T any](ctx context.Context, name string, w io.Writer, src millrace.Publisher[T], encode encoder[T]) error {
	if err := fault.Check(name).NotNil("w", w).Err; err != nil {
		return err
	}
	return writeFrom(ctx, 1, w, src, encode)
}

// writeFrom writes the elements of src as the lines from number on.
func writeFrom[T any](ctx context.Context, number int64, w io.Writer, src millrace.Publisher[T], encode encoder[T]) error {
	var buffer bytes.Buffer
	return consume(ctx, src, func(element T) error {
		err := encode(&buffer, element)
		if err == nil {
			_, err = buffer.WriteTo(w)
		}
		if err != nil {
			return &LineError{Line{Number: number}, err}
		}
		number++
		return nil
	})
}
