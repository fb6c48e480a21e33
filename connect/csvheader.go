package connect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxTitleRows is how many rows may stand above the header, empty lines apart.
const maxTitleRows = 100

// ErrNoHeader is the Err of a [LineError] for CSV without the columns that are needed.
var ErrNoHeader = errors.New("no header with the columns that are needed")

// A csvHeader is a row, read as the header.
type csvHeader struct {
	Line
	dialect
	cells   []string // as they are in the file
	names   []string // as they are in the struct; empty for a column that it does not have
	found   int
	missing []string
}

// findHeader reads up to the first row that has the required columns, in any dialect.
// If there is none, the error describes the row that came nearest.
func (c csvColumns) findHeader(records *recordReader) (csvHeader, error) {
	var nearest csvHeader
	for range maxTitleRows + 1 {
		if err := skipBlankLines(records); isEnd(err) && nearest.cells != nil {
			break
		} else if err != nil {
			return csvHeader{}, err
		}
		header, err := c.readRow(records)
		if err != nil {
			return csvHeader{}, err
		}
		if !utf8.ValidString(header.Text) && header.found > 0 { // a name that it lacks may be one of those
			return csvHeader{}, &LineError{header.Line, errNotUTF8}
		}
		if header.found > 0 && len(header.missing) == 0 {
			return header, header.checkUnique()
		}
		if header.cells != nil && (nearest.cells == nil || header.found > nearest.found) {
			nearest = header
		}
	}
	if len(nearest.missing) == 0 {
		nearest.missing = c.names()
	}
	return csvHeader{}, &LineError{nearest.Line, fmt.Errorf("%w: this row lacks %q, and has %.40q", ErrNoHeader, nearest.missing, nearest.cells[:min(len(nearest.cells), 20)])}
}

func skipBlankLines(records *recordReader) error {
	for {
		if err := records.advance(); err != nil || len(bytes.TrimSpace(records.line())) > 0 {
			return err
		}
		_ = records.parse(dialect{separator: ','})
	}
}

// readRow reads one row in the dialect that finds the most columns in it.
func (c csvColumns) readRow(records *recordReader) (best csvHeader, _ error) {
	best.found = -1
	for _, separator := range []byte(",;\t|") {
		d := dialect{separator, isSpaced(records.line(), separator)}
		err := records.parse(d)
		if _, spoiled := errors.AsType[syntaxError](err); err != nil && !spoiled {
			return csvHeader{}, err
		}
		if header := c.match(records); header.found > best.found {
			best = header
			best.Line, best.dialect = Line{records.number, records.text}, d
		}
	}
	_ = records.parse(best.dialect) // the record ends where this dialect says
	return best, nil
}

// isSpaced reports whether a space follows every separator, as it does when people type.
func isSpaced(line []byte, separator byte) bool {
	count := bytes.Count(line, []byte{separator})
	return separator != '\t' && count > 0 && count == bytes.Count(line, []byte{separator, ' '})
}

func (c csvColumns) match(records *recordReader) csvHeader {
	var h csvHeader
	for i := range records.filled() {
		h.cells, h.names = append(h.cells, records.field(i)), append(h.names, "")
	}
	folded := make(map[string]string, len(c))
	for _, column := range c {
		folded[foldName(column.name)] = column.name
	}
	for i, cell := range h.cells {
		if h.names[i] = unescapeFormula(cell); c.index(h.names[i]) < 0 {
			h.names[i] = folded[foldName(cell)]
		}
	}
	for _, column := range c {
		if slices.Contains(h.names, column.name) {
			h.found++
		} else if !column.omitEmpty {
			h.missing = append(h.missing, column.name)
		}
	}
	return h
}

func (h csvHeader) checkUnique() error {
	first := map[string]int{}
	for i, name := range h.names {
		if j, seen := first[name]; seen && name != "" {
			return &LineError{h.Line, fmt.Errorf("columns %d and %d could both be %q", j+1, i+1, name)}
		}
		first[name] = i
	}
	return nil
}

// foldName makes "Order ID", "order_id" and "OrderID" the same.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
