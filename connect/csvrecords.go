package connect

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"strings"
	"unicode/utf8"
)

var errNotUTF8 = errors.New("the text is not UTF-8")

// A recordReader gives encoding/csv one line at a time. So it can limit the size of
// a record, tell its text, and have it parsed again in another way.
type recordReader struct {
	lines  lineReader
	parser *csv.Reader

	number int64  // of the line that the record starts on
	held   []byte // whole lines, from the start of the record on
	parsed int    // how much of held the record takes
	err    error  // why there are no more lines
	fields []string
}

func newRecordReader(lines lineReader) *recordReader {
	r := &recordReader{lines: lines, number: 1}
	r.parser = csv.NewReader(bufio.NewReader(r))
	r.parser.FieldsPerRecord, r.parser.ReuseRecord = -1, true
	return r
}

// advance moves to the next line that is not blank, or returns why there is none.
func (r *recordReader) advance() error {
	for {
		r.drop()
		if len(r.held) == 0 {
			if err := r.hold(); err != nil {
				return err
			}
		}
		if len(bytes.TrimSpace(r.line())) > 0 {
			return nil
		}
		r.parsed = len(r.line()) + 1
	}
}

// drop forgets the record that was parsed.
func (r *recordReader) drop() {
	r.number += int64(bytes.Count(r.held[:r.parsed], []byte("\n")))
	r.held = r.held[:copy(r.held, r.held[r.parsed:])]
	r.parsed = 0
}

// hold reads one more line.
func (r *recordReader) hold() error {
	if r.err != nil {
		return r.err
	}
	line, err := r.lines.next()
	switch {
	case err == nil && len(r.held)+len(line) > r.lines.maxBytes:
		r.err = ErrLineTooLong
	case err == nil:
		r.held = append(append(r.held, line...), '\n')
	case errors.Is(err, errWouldWait):
		return err
	default:
		r.err = err
	}
	return r.err
}

// Read serves the parser, and never goes past the end of a line.
func (r *recordReader) Read(p []byte) (int, error) {
	if r.parser.LazyQuotes && r.parsed > 0 && r.held[r.parsed-1] == '\n' { // or a stray quote could swallow other rows
		return 0, csv.ErrQuote
	}
	if r.parsed == len(r.held) {
		if err := r.hold(); err != nil {
			return 0, err
		}
	}
	rest := r.held[r.parsed:min(len(r.held), r.parsed+len(p))]
	if end := bytes.IndexByte(rest, '\n'); end >= 0 {
		rest = rest[:end+1]
	}
	r.parsed += copy(p, rest)
	return len(rest), nil
}

// A dialect is how a file sets its fields apart.
type dialect struct {
	separator byte
	spaced    bool // spaces follow each separator
}

// A syntaxError spoils one record, where any other error ends the input.
type syntaxError struct{ error }

func (e syntaxError) Unwrap() error { return e.error }

// line returns the first line of the record that advance moved to.
func (r *recordReader) line() []byte { return r.held[:bytes.IndexByte(r.held, '\n')] }

// parse returns the fields and the text of the record that advance moved to.
func (r *recordReader) parse(d dialect) (fields []string, text string, err error) {
	if line := r.line(); d.spaced || bytes.IndexByte(line, '"') >= 0 {
		fields, err = r.parseQuoted(d)
		text = string(r.held[:r.parsed-1])
		if errors.Is(err, errWouldWait) {
			r.parsed = 0 // so that advance stays at this record
		}
	} else { // with no quotes, one string serves as the text and the fields
		r.parsed, text = len(line)+1, string(line)
		r.fields = r.fields[:0]
		rest := text
		for i := strings.IndexByte(rest, d.separator); i >= 0; i = strings.IndexByte(rest, d.separator) {
			r.fields, rest = append(r.fields, rest[:i]), rest[i+1:]
		}
		r.fields = append(r.fields, rest)
		fields = r.fields
	}
	if err == nil && !utf8.ValidString(text) {
		err = syntaxError{errNotUTF8}
	}
	return fields, text, err
}

func (r *recordReader) parseQuoted(d dialect) ([]string, error) {
	r.parser.Comma, r.parser.TrimLeadingSpace = rune(d.separator), d.spaced
	r.parser.LazyQuotes, r.parsed = false, 0
	fields, err := r.parser.Read()
	if errors.Is(err, csv.ErrBareQuote) { // as in 5" nails, which has one reading
		end := r.parsed
		r.parser.LazyQuotes, r.parsed = true, 0
		if lazy, lazyErr := r.parser.Read(); lazyErr == nil {
			return lazy, nil
		}
		r.parsed = end
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, syntaxError{bad.Err} // its line numbers count the lines that were parsed twice
	}
	return fields, err
}
