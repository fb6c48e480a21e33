package connect

import (
	"bytes"
	"context"
	"io"
	"strconv"
	"strings"

	"github.com/jszwec/csvutil"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
)

// WriteCSV writes a header and then a row for each element of src, with the columns
// that [CSV] reads, as [WriteLines] does. The Number of a [*LineError] counts rows.
//
// Text that a spreadsheet would run as a formula, such as "=1+2", gets an apostrophe
// in front, which CSV takes off again.
func WriteCSV[T any](ctx context.Context, w io.Writer, src millrace.Publisher[T]) error {
	columns, check := columnsOf[T](fault.Check("WriteCSV").NotNil("w", w))
	if check.Err != nil {
		return check.Err
	}
	records := recordWriter{new(bytes.Buffer)}
	_ = records.Write(columns.names)
	if _, err := records.to.WriteTo(w); err != nil {
		return &LineError{Line{Number: 1}, err}
	}
	encoder := csvutil.NewEncoder(&records)
	encoder.AutoHeader = false
	var current T
	return writeFrom(ctx, 2, w, src, func(to *bytes.Buffer, element T) error {
		records.to, current = to, element
		return encoder.Encode(&current)
	})
}

// A recordWriter differs from csv.Writer in that it also quotes the separators of
// other locales, where a spreadsheet would start a new cell and so a formula.
type recordWriter struct{ to *bytes.Buffer }

var needsQuotes = [256]bool{',': true, ';': true, '\t': true, '"': true, '\r': true, '\n': true}

func (w *recordWriter) Write(fields []string) error {
	for i, field := range fields {
		if i > 0 {
			w.to.WriteByte(',')
		}
		plain := true
		for j := 0; j < len(field) && plain; j++ {
			plain = !needsQuotes[field[j]]
		}
		if isFormula(field) {
			field = "'" + field
		}
		if plain {
			w.to.WriteString(field)
		} else {
			w.to.WriteByte('"')
			w.to.WriteString(strings.ReplaceAll(field, `"`, `""`))
			w.to.WriteByte('"')
		}
	}
	return w.to.WriteByte('\n')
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
