package connect

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// WriteCSV writes a header and then a row for each element of src, with the columns
// that [CSV] reads, as [WriteLines] does. The Number of a [*LineError] counts rows.
//
// Text that a spreadsheet would run as a formula, such as "=1+2", gets an apostrophe
// in front, which CSV takes off again.
func WriteCSV[T any](ctx context.Context, w io.Writer, src millrace.Publisher[T]) error {
	columns, check := columnsOf[T](fault.Check("WriteCSV").NotNil("w", w), func(t reflect.Type) bool { return formatterFor(t, false) != nil })
	if check.Err != nil {
		return check.Err
	}
	var (
		current T
		header  []byte
		cells   []cellWriter
	)
	for _, column := range columns {
		header = append(appendCell(header, column.name), ',')
		cells = append(cells, cellWriter{column.name, column.in(reflect.ValueOf(&current).Elem()), formatterFor(column.typ, column.omitEmpty)})
	}
	if _, err := bytes.NewBuffer(endRow(header)).WriteTo(w); err != nil {
		return &LineError{Line{Number: 1}, err}
	}
	return writeFrom(ctx, 2, w, src, func(to *bytes.Buffer, element T) (err error) {
		current = element
		row := to.AvailableBuffer()
		for i := range cells {
			if field, ok := cells[i].field.get(); ok {
				if row, err = cells[i].format(row, field); err != nil {
					return fmt.Errorf("column %q: %w", cells[i].name, err)
				}
			}
			row = append(row, ',')
		}
		_, err = to.Write(endRow(row))
		return err
	})
}

type cellWriter struct {
	name   string
	field  rowField
	format cellFormatter
}

// endRow puts a newline in place of the last comma. A blank row gets quotes around its
// first cell, or a reader would skip it.
func endRow(row []byte) []byte {
	if (row[0] == ',' || mayBeSpace(row[0])) && !bytes.ContainsFunc(row, func(c rune) bool { return c != ',' && c != '"' && !unicode.IsSpace(c) }) {
		end := bytes.IndexByte(row, ',')
		row = slices.Concat([]byte{'"'}, row[:end], []byte{'"'}, row[end:])
	}
	return append(row[:len(row)-1], '\n')
}

// Unlike csv.Writer, appendCell also quotes the separators of other locales, where
// a spreadsheet would start a new cell and so a formula.
var needsQuotes = [256]bool{',': true, ';': true, '\t': true, '"': true, '\r': true, '\n': true}

func appendCell(row []byte, text string) []byte {
	if isFormula(text) {
		text = "'" + text
	}
	for i := range len(text) {
		if needsQuotes[text[i]] {
			return append(append(append(row, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
		}
	}
	return append(row, text...)
}

// isFormula is true of a formula behind apostrophes too, so that escaping can be undone.
func isFormula(field string) bool {
	start := 0
	for start < len(field) && (field[start] == '\'' || field[start] <= ' ') {
		start++
	}
	if start == len(field) {
		return false
	}
	switch field[start] {
	case '=', '+', '@':
		return true
	case '-':
		_, err := strconv.ParseFloat(field, 64)
		return err != nil
	}
	return false
}

func unescapeFormula(field string) string {
	if rest, escaped := strings.CutPrefix(field, "'"); escaped && isFormula(rest) {
		return rest
	}
	return field
}
