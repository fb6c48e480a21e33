package connect

import (
	"bytes"
	"encoding/csv"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

var errNotUTF8 = errors.New("the text is not UTF-8")

// A recordReader splits lines into fields as RFC 4180 says. Unlike csv.Reader, it can
// limit the size of a record, tell its text, stop where a read would wait, and parse
// a record again in another dialect. Adding those around a csv.Reader would make
// each row cost about 1.5 times as much, which is clearly more than in csvutil.
type recordReader struct {
	lines lineReader
	err   error // why there are no more lines

	number  int64  // of the line that the record starts on
	held    []byte // whole lines, each with an LF, from the start of the record on
	size    int    // how much of held the record takes
	height  int64  // and how many lines
	invalid bool   // some of held may not be UTF-8
	spans   []span
	text    string
}

// A span is where a field lies in its record, without the quotes around it.
type span struct {
	start, end int
	escaped    bool // it has doubled quotes
}

// A dialect is how a file sets its fields apart.
type dialect struct {
	separator byte
	spaced    bool // spaces follow each separator
}

// A syntaxError spoils one record, where any other error ends the input.
type syntaxError struct{ error }

func (e syntaxError) Unwrap() error { return e.error }

// advance moves past the record that was parsed, or returns why there is no other.
func (r *recordReader) advance() error {
	rest := r.held[r.size:]
	r.number, r.held, r.size, r.height = r.number+r.height, r.held[:0], 0, 0
	if len(rest) == 0 {
		r.invalid = false
		return r.hold()
	}
	r.held = append(r.held, rest...)
	return nil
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
		r.invalid = r.invalid || !r.lines.isUTF8(line)
	case errors.Is(err, errWouldWait):
		return err
	default:
		r.err = err
	}
	return r.err
}

// line returns the first line of the record that advance moved to.
func (r *recordReader) line() []byte { return r.held[:bytes.IndexByte(r.held, '\n')] }

// parse finds the text and the fields of the record that advance moved to.
func (r *recordReader) parse(d dialect) error {
	end, err := r.split(d)
	if err != nil {
		if _, spoiled := errors.AsType[syntaxError](err); !spoiled {
			r.size, r.height = 0, 0 // so that advance stays at this record
			return err
		}
		end += bytes.IndexByte(r.held[end:], '\n')
		r.spans = r.spans[:0]
	}
	r.size, r.text = end+1, string(r.held[:end])
	if err == nil && r.invalid && !utf8.ValidString(r.text) {
		return syntaxError{errNotUTF8}
	}
	return err
}

// field returns a part of the record's text, unless quotes have to be taken out.
func (r *recordReader) field(i int) string {
	s := &r.spans[i]
	if s.escaped {
		return strings.ReplaceAll(r.text[s.start:s.end], `""`, `"`)
	}
	return r.text[s.start:s.end]
}

// filled returns the number of fields, without the blank ones at the end.
func (r *recordReader) filled() int {
	n := len(r.spans)
	for n > 0 && isBlank(r.field(n-1)) {
		n--
	}
	return n
}

// isMarkedBlank tells a blank record as WriteCSV writes one, with quotes around its first field
// alone, from the padding that other programs leave.
func (r *recordReader) isMarkedBlank(width int) bool {
	return len(r.spans) == width && strings.HasPrefix(r.text, `"`) && (width == 1 || !strings.HasSuffix(r.text, `""`))
}

// startsWith reports whether the first fields are cells. There must be enough of them.
func (r *recordReader) startsWith(cells []string) bool {
	for i, cell := range cells {
		if r.field(i) != cell {
			return false
		}
	}
	return true
}

// mayBeSpace spares most fields a call of TrimSpace.
func mayBeSpace(c byte) bool { return c <= ' ' || c >= utf8.RuneSelf }

func isBlank(field string) bool {
	return field == "" || mayBeSpace(field[0]) && strings.TrimSpace(field) == ""
}

// split finds the spans of the record, and returns where it stopped: at the last LF, or at a fault.
func (r *recordReader) split(d dialect) (at int, err error) {
	r.spans, r.height = r.spans[:0], 1
	bare := false // a quote within a field that has none around it, as in 5" nails
	for ; ; at++ {
		if d.spaced {
			at += bytes.IndexFunc(r.held[at:], func(c rune) bool { return c == '\n' || !unicode.IsSpace(c) })
		}
		if held, start := r.held, at; held[at] != '"' {
			for at = nextMark(held, at); held[at] != d.separator && held[at] != '\n'; at = nextMark(held, at+1) {
				bare = bare || held[at] == '"'
			}
			r.spans = append(r.spans, span{start: start, end: at})
		} else if at, err = r.splitQuoted(at+1, bare); err != nil {
			return at, err
		}
		switch c := r.held[at]; {
		case bare && r.height > 1:
			return at, syntaxError{csv.ErrBareQuote}
		case c == '\n':
			return at, nil
		case c != d.separator:
			return at, syntaxError{csv.ErrQuote}
		}
	}
}

var isMark = [256]bool{',': true, ';': true, '\t': true, '|': true, '"': true, '\n': true}

// nextMark returns the first place from at on that may end a field.
func nextMark(held []byte, at int) int {
	for !isMark[held[at]] {
		at++
	}
	return at
}

// splitQuoted adds the field whose text begins at start, and returns the place after its closing quote.
// After a bare quote it keeps to the line, or a stray quote could swallow other rows.
func (r *recordReader) splitQuoted(start int, afterBare bool) (int, error) {
	escaped := false
	for at, held := start, r.held; ; at++ {
		at = nextMark(held, at)
		switch c := held[at]; {
		case c == '"' && held[at+1] == '"':
			escaped = true
			at++
		case c == '"':
			r.spans = append(r.spans, span{start, at, escaped})
			return at + 1, nil
		case c == '\n' && afterBare:
			return at, syntaxError{csv.ErrBareQuote}
		case c == '\n':
			if at+1 == len(held) {
				if err := r.hold(); isEnd(err) {
					return at, syntaxError{csv.ErrQuote}
				} else if err != nil {
					return at, err
				}
				held = r.held
			}
			r.height++
		}
	}
}
