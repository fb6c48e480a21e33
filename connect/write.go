package connect

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// WriteLines writes each element of src and a newline to w, in one Write, and
// returns when the stream has ended. It neither buffers nor closes w. An element
// with a newline of its own would read back as two, so it is a [*LineError].
func WriteLines(ctx context.Context, w io.Writer, src millrace.Publisher[string]) error {
	return writeEncoded(ctx, "WriteLines", w, src, func(to *bytes.Buffer, text string) error {
		if strings.Contains(text, "\n") {
			return errors.New("the text holds a newline")
		}
		to.WriteString(text)
		return to.WriteByte('\n')
	})
}

// An encoder appends one element, with whatever ends it.
type encoder[T any] func(to *bytes.Buffer, element T) error

func writeEncoded[T any](ctx context.Context, name string, w io.Writer, src millrace.Publisher[T], encode encoder[T]) error {
	if err := fault.Check(name).Given("w", w != nil).Err; err != nil {
		return err
	}
	var buffer bytes.Buffer
	var number int64
	return consume(ctx, src, func(element T) error {
		number++
		err := encode(&buffer, element)
		if err == nil {
			_, err = buffer.WriteTo(w)
		}
		if err != nil {
			return &LineError{Line{Number: number}, err}
		}
		return nil
	})
}
