package connect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// An eventParser follows "Interpreting an event stream" in the WHATWG HTML standard.
// Its lastID and retry outlast a connection.
type eventParser struct {
	maxBytes int
	lastID   string
	retry    time.Duration

	lines *lineReader
	id    string // becomes lastID at the end of the event
	event Event  // so far
	data  []byte
	size  int
	name  string // of the last event, whose string the next can usually share
}

func (p *eventParser) reset(r io.Reader) {
	p.lines, p.id = &lineReader{r: r, maxBytes: p.maxBytes, loneCR: true}, p.lastID
	p.event, p.size, p.data = Event{}, 0, p.data[:0]
}

// next returns the next event, or io.EOF. It drops an event that the input ends within.
func (p *eventParser) next(mayWait bool) (Event, error) {
	p.lines.mayWait = mayWait
	for {
		line, err := p.lines.next()
		if len(line) > 0 && line[0] == ':' { // a comment, which is not kept and so may be of any length
			continue
		}
		if p.size += len(line); p.size > p.maxBytes || err != nil && errors.Is(err, ErrLineTooLong) {
			return Event{}, &LineError{Line{Number: p.lines.number}, fmt.Errorf("%w: MaxEventBytes is %d", ErrLineTooLong, p.maxBytes)}
		}
		switch {
		case err != nil:
			return Event{}, err
		case len(line) > 0:
			p.setField(line)
		case len(p.data) == 0:
			p.lastID, p.event, p.size = p.id, Event{Retry: p.event.Retry}, 0
		default:
			event := p.event
			event.ID, event.Data = p.id, toText(p.data[:len(p.data)-1])
			p.lastID, p.event, p.size, p.data = p.id, Event{}, 0, p.data[:0]
			return event, nil
		}
	}
}

func (p *eventParser) setField(line []byte) {
	field, value := line, []byte(nil)
	if colon := slices.Index(line, ':'); colon >= 0 {
		field, value = line[:colon], line[colon+1:]
	}
	if len(value) > 0 && value[0] == ' ' {
		value = value[1:]
	}
	switch string(field) {
	case "data":
		p.data = append(append(p.data, value...), '\n')
	case "event":
		if string(value) != p.name {
			p.name = toText(value)
		}
		p.event.Name = p.name
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			p.id = toText(value)
		}
	case "retry":
		if retry, ok := parseDuration(string(value), time.Millisecond); ok {
			p.retry, p.event.Retry = retry, retry
		}
	}
}

// toText puts U+FFFD in place of what is not UTF-8.
func toText(raw []byte) string {
	if !utf8.Valid(raw) {
		raw, _ = unicode.UTF8.NewDecoder().Bytes(raw) // it replaces, and never fails
	}
	return string(raw)
}
