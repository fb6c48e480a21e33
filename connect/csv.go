package connect

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-go/millrace/flux"
)

// CSV sends the rows of in as structs. A field's column has its name, or that of its
// `csv:"name"` tag. Fields are numbers, bools, strings, []byte in base64, types with
// [encoding.TextUnmarshaler], or pointers to those, which a blank cell leaves nil.
//
// The header is the first row that has a column for each field not tagged omitempty,
// whatever their case, spaces, hyphens and underscores. It decides the separator: a
// comma, a semicolon, a tab or a bar. Up to 100 rows above it, blank rows and other
// columns are ignored. Text is read as by [Lines], and a lone CR ends a line too.
//
// A row that does not decode is a [*LineError] unless [OnBadLine] takes it. A row past
// [MaxLineBytes] always fails the stream, since there is no telling where the next starts.
func CSV[T any](in Input, options ...LineOption) flux.Flux[T] {
	return decodeCSV("CSV", in, options, func(to *T, _ Line, value *T) { *to = *value })
}

// A Row is a row of CSV: the line that it starts on, all its text, and its value.
type Row[T any] struct {
	Line
	Value T
}

// NumberedCSV is [CSV] with the number and the text of each row, for later stages
// that must say where a bad one came from.
func NumberedCSV[T any](in Input, options ...LineOption) flux.Flux[Row[T]] {
	return decodeCSV("NumberedCSV", in, options, func(to *Row[T], line Line, value *T) { *to = Row[T]{line, *value} })
}

func decodeCSV[T, R any](name string, in Input, options []LineOption, fill func(*R, Line, *T)) flux.Flux[R] {
	settings, check := configureLines(name, options)
	columns, check := columnsOf[T](check, func(t reflect.Type) bool { return parserFor(t, nil) != nil })
	return fromInput(check, in, func(r io.Reader) decoder[R] {
		value := new(T)
		table := &csvTable{columns: columns, row: reflect.ValueOf(value).Elem(), records: &recordReader{lines: lineReader{r: r, maxBytes: settings.maxBytes, loneCR: true}, number: 1}}
		return decoderFunc[R](func(ctx context.Context, mayWait bool, to *R) error {
			table.records.lines.mayWait = mayWait
			for {
				*value = *new(T)
				line, bad, err := table.next()
				switch {
				case err == nil && bad == nil:
					fill(to, line, value)
					return nil
				case err == nil:
					err = settings.reject(ctx, line, bad)
				case errors.Is(err, ErrLineTooLong):
					err = &LineError{Line{Number: table.records.number}, fmt.Errorf("%w; is a quote left open?", settings.tooLong())}
				case !isEnd(err) && errors.Is(err, table.records.err):
					err = &LineError{Line{Number: table.records.number}, err}
				}
				if err != nil {
					return err
				}
			}
		})
	})
}

// A csvTable decodes the records below a header.
type csvTable struct {
	columns csvColumns
	row     reflect.Value
	records *recordReader
	header  csvHeader
	cells   []cellReader // nil before the header
}

// A cellReader fills a field from one place in each record.
type cellReader struct {
	csvColumn
	field  rowField
	place  int
	parse  cellParser
	isText bool // the spaces around it count
}

// next decodes a record into the row. It returns what is bad about that record, or why there is none.
func (t *csvTable) next() (line Line, bad, err error) {
	if t.cells == nil {
		if err := t.readHeader(); err != nil {
			return line, nil, err
		}
	}
	for {
		if err := t.records.advance(); err != nil {
			return line, nil, err
		}
		err := t.records.parse(t.header.dialect)
		line = Line{t.records.number, t.records.text}
		if err != nil {
			if spoiled, ok := errors.AsType[syntaxError](err); ok {
				return line, spoiled.error, nil
			}
			return line, nil, err
		}
		if filled := t.records.filled(); filled > 0 {
			return line, t.decode(filled), nil
		}
		if t.records.isMarkedBlank(len(t.header.cells)) {
			if t.decode(0) == nil {
				return line, nil, nil
			}
			t.row.SetZero() // no value is written like that, so it is padding after all
		}
	}
}

func (t *csvTable) readHeader() (err error) {
	if t.header, err = t.columns.findHeader(t.records); err != nil {
		return err
	}
	numbers := &numberFormat{mayHaveCommas: t.header.separator == ';'} // the separator of the locales that write a decimal comma
	for _, column := range t.columns {
		if place := slices.Index(t.header.names, column.name); place >= 0 {
			kind := pointee(column.typ).Kind()
			t.cells = append(t.cells, cellReader{column, column.in(t.row), place, parserFor(column.typ, numbers), kind == reflect.String || kind == reflect.Interface})
		}
	}
	return nil
}

// decode takes a record whose fields are blank from filled on.
func (t *csvTable) decode(filled int) error {
	width := len(t.header.cells)
	if count := max(filled, min(len(t.records.spans), width)); count != width {
		return fmt.Errorf("%w: the row has %d and the header %d, split at %q", csv.ErrFieldCount, count, width, t.header.separator)
	}
	if t.records.startsWith(t.header.cells) {
		return errors.New("the row repeats the header")
	}
	for i := range t.cells {
		cell := &t.cells[i]
		text := t.records.field(cell.place)
		if strings.HasPrefix(text, "'") {
			text = unescapeFormula(text)
		}
		if !cell.isText && text != "" && (mayBeSpace(text[0]) || mayBeSpace(text[len(text)-1])) {
			text = strings.TrimSpace(text)
		}
		if text == "" && cell.omitEmpty {
			continue
		}
		field := cell.field.start
		if len(cell.field.rest) > 0 {
			field = cell.field.reach()
		}
		if err := cell.parse(text, field); err != nil {
			return fmt.Errorf("column %q: %w", cell.name, err)
		}
	}
	return nil
}
