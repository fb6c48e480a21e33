package connect

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jszwec/csvutil"

	"github.com/millrace-go/millrace/flux"
)

// CSV sends the rows of in as structs. Fields are decoded by [csvutil], which names
// columns by `csv:"name"` tags and uses [encoding.TextUnmarshaler].
//
// The header is the first row that has a column for each field not tagged omitempty,
// whatever their case, spaces, hyphens and underscores. It decides the separator: a
// comma, a semicolon, a tab or a bar. Up to 100 rows above it, blank rows and other
// columns are ignored. Text is read as by [Lines], and a lone CR ends a line too.
//
// A row that does not decode is a [*LineError] unless [OnBadLine] takes it. A row past
// [MaxLineBytes] always fails the stream, since there is no telling where the next starts.
func CSV[T any](in Input, options ...LineOption) flux.Flux[T] {
	return decodeCSV("CSV", in, options, func(_ Line, value T) T { return value })
}

// A Row is a row of CSV: the line that it starts on, all its text, and its value.
type Row[T any] struct {
	Line
	Value T
}

// NumberedCSV is [CSV] with the number and the text of each row, for later stages
// that must say where a bad one came from.
func NumberedCSV[T any](in Input, options ...LineOption) flux.Flux[Row[T]] {
	return decodeCSV("NumberedCSV", in, options, func(line Line, value T) Row[T] { return Row[T]{line, value} })
}

func decodeCSV[T, R any](name string, in Input, options []LineOption, result func(Line, T) R) flux.Flux[R] {
	settings, check := configureLines(name, options)
	columns, check := columnsOf[T](check)
	return fromInput(check, in, func(r io.Reader) decoder[R] {
		table := &csvTable{columns: columns, records: newRecordReader(lineReader{r: r, maxBytes: settings.maxBytes, loneCR: true})}
		var value, zero T
		return func(ctx context.Context, mayWait bool) (element R, _ error) {
			table.records.lines.mayWait = mayWait
			for {
				value = zero
				line, bad, err := table.next(&value)
				switch {
				case err == nil && bad == nil:
					return result(line, value), nil
				case err == nil:
					err = settings.reject(ctx, line, bad)
				case errors.Is(err, ErrLineTooLong):
					err = &LineError{Line{Number: table.records.number}, fmt.Errorf("%w; is a quote left open?", settings.tooLong())}
				case !isEnd(err) && errors.Is(err, table.records.err):
					err = &LineError{Line{Number: table.records.number}, err}
				}
				if err != nil {
					return element, err
				}
			}
		}
	})
}

// A csvTable decodes the records below a header.
type csvTable struct {
	columns csvColumns
	records *recordReader
	header  csvHeader
	decoder *csvutil.Decoder
	fields  []string
	values  valueCleaner
}

// next decodes a row into value. It returns what is bad about that row, or why there is none.
func (t *csvTable) next(value any) (line Line, bad, err error) {
	if t.decoder == nil {
		if err := t.readHeader(); err != nil {
			return line, nil, err
		}
	}
	for len(t.fields) == 0 {
		if err := t.records.advance(); err != nil {
			return line, nil, err
		}
		line.Number = t.records.number
		if t.fields, line.Text, err = t.records.parse(t.header.dialect); err != nil {
			t.fields = nil
			if spoiled, ok := errors.AsType[syntaxError](err); ok {
				return line, spoiled.error, nil
			}
			return line, nil, err
		}
		if len(trimBlank(t.fields, 0)) == 0 {
			t.fields = nil
		}
	}
	bad = t.decode(value)
	t.fields = nil
	return line, bad, nil
}

func (t *csvTable) readHeader() (err error) {
	if t.header, err = t.columns.findHeader(t.records); err != nil {
		return err
	}
	if t.decoder, err = csvutil.NewDecoder(t, t.header.names...); err != nil {
		return err
	}
	t.values.separator, t.decoder.Map = t.header.separator, t.values.clean
	return nil
}

// Read serves the decoder.
func (t *csvTable) Read() ([]string, error) { return t.fields, nil }

func (t *csvTable) decode(value any) error {
	width := len(t.header.cells)
	if t.fields = trimBlank(t.fields, width); len(t.fields) != width {
		return fmt.Errorf("%w: the row has %d and the header %d, split at %q", csv.ErrFieldCount, len(t.fields), width, t.header.separator)
	}
	if slices.Equal(t.fields, t.header.cells) {
		return errors.New("the row repeats the header")
	}
	t.values.padded, t.values.err = false, nil
	for i, field := range t.fields {
		t.fields[i] = unescapeFormula(field)
		t.values.padded = t.values.padded || len(strings.TrimSpace(field)) != len(field)
	}
	err := t.decoder.Decode(value)
	if bad, ok := errors.AsType[*csvutil.DecodeError](err); ok {
		return fmt.Errorf("column %q: %w", bad.Field, bad.Err)
	}
	return cmp.Or(err, t.values.err)
}
