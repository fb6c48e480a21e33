package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// JSONLines sends each line of in decoded as by [json.Unmarshal], and skips blank
// ones. It reads as [Lines] does. A line that is not one JSON value of type T, in
// UTF-8, is a [*LineError] unless [OnBadLine] takes it.
func JSONLines[T any](in Input, options ...LineOption) flux.Flux[T] {
	return decodeLines("JSONLines", in, options, func(_ int64, text []byte) (element T, err error) {
		switch {
		case len(bytes.TrimSpace(text)) == 0:
			err = millrace.ErrSkip
		case !utf8.Valid(text): // Unmarshal would silently replace the bad bytes
			err = errors.New("the text is not UTF-8")
		default:
			err = json.Unmarshal(text, &element)
		}
		return element, err
	})
}

// WriteJSONLines is [WriteLines] for elements encoded as by [json.Marshal].
func WriteJSONLines[T any](ctx context.Context, w io.Writer, src millrace.Publisher[T]) error {
	return writeEncoded(ctx, "WriteJSONLines", w, src, encodeJSONLine[T])
}

// encodeJSONLine passes a pointer, so that a MarshalJSON method on *T is used, as
// UnmarshalJSON is by JSONLines.
func encodeJSONLine[T any](to *bytes.Buffer, element T) error {
	return json.NewEncoder(to).Encode(&element)
}
