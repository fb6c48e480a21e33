package connect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// An eventParser follows "Interpreting an event stream" in the WHATWG HTML standard.
// Its lastID and retry outlast a connection.
type eventParser struct {
	maxBytes int
	lastID   string
	retry    time.Duration

	lines    *lineReader
	id       string // becomes lastID at the end of the event
	name     string // outlasts its event, since the next can usually share the string
	named    bool
	newRetry time.Duration // since the last event
	hasData  bool
	data     string // the first line, which is usually all
	more     []byte // the others, each behind an LF
	size     int
}

func (p *eventParser) reset(r io.Reader) {
	p.lines, p.id, p.newRetry = &lineReader{r: r, maxBytes: p.maxBytes, loneCR: true}, p.lastID, 0
	p.startEvent()
}

func (p *eventParser) startEvent() {
	p.named, p.hasData, p.data, p.more, p.size = false, false, "", p.more[:0], 0
}

// next fills in the next event, or returns io.EOF. It drops an event that the input ends within.
func (p *eventParser) next(mayWait bool, to *Event) error {
	p.lines.mayWait = mayWait
	for {
		line, err := p.lines.next()
		if len(line) > 0 && line[0] == ':' { // a comment, which is not kept and so may be of any length
			continue
		}
		if p.size += len(line); p.size > p.maxBytes || err != nil && errors.Is(err, ErrLineTooLong) {
			return &LineError{Line{Number: p.lines.number}, fmt.Errorf("%w: MaxEventBytes is %d", ErrLineTooLong, p.maxBytes)}
		}
		switch {
		case err != nil:
			return err
		case len(line) > 0:
			p.setField(line)
		case p.endEvent(to):
			return nil
		}
	}
}

// endEvent reports whether there was an event to fill in.
func (p *eventParser) endEvent(to *Event) bool {
	complete := p.hasData
	if complete {
		to.Data, to.ID, to.Retry, p.newRetry = p.data, p.id, p.newRetry, 0
		if len(p.more) > 0 {
			to.Data += string(p.more)
		}
		if p.named {
			to.Name = p.name
		}
	}
	p.lastID = p.id
	p.startEvent()
	return complete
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
		if p.hasData {
			p.more = append(append(p.more, '\n'), p.toText(value)...)
		} else {
			p.data, p.hasData = p.toText(value), true
		}
	case "event":
		if string(value) != p.name {
			p.name = p.toText(value)
		}
		p.named = true
	case "id":
		if bytes.IndexByte(value, 0) < 0 {
			p.id = p.toText(value)
		}
	case "retry":
		if retry, ok := parseDuration(string(value), time.Millisecond); ok {
			p.retry, p.newRetry = retry, retry
		}
	}
}

// toText puts U+FFFD in place of what is not UTF-8.
func (p *eventParser) toText(raw []byte) string {
	if !p.lines.isUTF8(raw) {
		raw, _ = unicode.UTF8.NewDecoder().Bytes(raw) // it replaces, and never fails
	}
	return string(raw)
}
