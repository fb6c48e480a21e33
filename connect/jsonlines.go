package connect

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/flux"
)

// JSONLines sends each line of in decoded as by [json.Unmarshal], and skips blank
// ones. It reads as [Lines] does. A line that is not one JSON value of type T, in
// UTF-8, is a [*LineError] unless [OnBadLine] takes it.
//
// It decodes the lines that it has read ahead on several cores, up to 1024 at a time,
// so an UnmarshalJSON method may run for several values at once.
//
// In an interface, as in a map[string]any, an integer beyond ±2^53 is a
// [json.Number], because a float64 would change it.
func JSONLines[T any](in Input, options ...LineOption) flux.Flux[T] {
	return decodeLines("JSONLines", in, options, lineFormat[T]{decode: decodeJSON[T], costly: true})
}

// onePass is json.Unmarshal without its separate pass to check the syntax. It is
// stricter about odd structs, and its errors have other types, so its failures do not count.
var onePass = jsonv2.JoinOptions(json.DefaultOptionsV1(), json.ReportErrorsWithLegacySemantics(false))

func decodeJSON[T any](_ int64, text []byte, to *T) error {
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return millrace.ErrSkip
	case !utf8.Valid(text): // Unmarshal would silently replace the bad bytes
		return errNotUTF8
	case hasLongNumber(text):
		return jsonv2.Unmarshal(text, to, keepLargeIntegers)
	case jsonv2.Unmarshal(text, to, onePass) == nil:
		return nil
	}
	*to = *new(T)
	return json.Unmarshal(text, to)
}

// A float64 holds every integer up to maxExactInteger, which has 16 digits.
const maxExactInteger, exactDigits = 1 << 53, 15

// hasLongNumber spares most lines the cost of keepLargeIntegers.
func hasLongNumber(text []byte) bool {
	isDigit := func(i int) bool { return text[i]-'0' <= 9 }
	for end := exactDigits; end < len(text); {
		i := end
		for ; isDigit(i); i-- {
			if i == end-exactDigits {
				return true
			}
		}
		end = i + 1 + exactDigits
	}
	return false
}

var keepLargeIntegers = jsonv2.JoinOptions(json.DefaultOptionsV1(), jsonv2.WithUnmarshalers(
	jsonv2.UnmarshalFromFunc(func(decoder *jsontext.Decoder, to *any) error {
		if decoder.PeekKind() != '0' {
			return errors.ErrUnsupported
		}
		number, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		if !bytes.ContainsAny(number, ".eE") {
			if n, err := strconv.ParseInt(string(number), 10, 64); err != nil || n > maxExactInteger || n < -maxExactInteger {
				*to = json.Number(number)
				return nil
			}
		}
		return json.Unmarshal(number, to)
	})))

// WriteJSONLines is [WriteLines] for elements encoded as by [json.Marshal].
func WriteJSONLines[T any](ctx context.Context, w io.Writer, src millrace.Publisher[T]) error {
	return writeEncoded(ctx, "WriteJSONLines", w, src, newJSONEncoder[T]())
}

// newJSONEncoder passes a pointer, so that a MarshalJSON method on *T is used, as
// UnmarshalJSON is by JSONLines. One variable and one encoder serve all elements.
func newJSONEncoder[T any]() encoder[T] {
	var (
		current T
		out     struct{ io.Writer }
		lines   = jsontext.NewEncoder(&out, json.DefaultOptionsV1()) // it ends each value with a newline
	)
	return func(to *bytes.Buffer, element T) error {
		current, out.Writer = element, to
		start := to.Len()
		err := jsonv2.MarshalEncode(lines, &current)
		if err != nil {
			to.Truncate(start)
			lines.Reset(&out, json.DefaultOptionsV1())
		}
		return err
	}
}
