package connect

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Reads start small, since most streams from a network stay so, and grow while they come back full.
const (
	firstRead = 4 << 10
	readAhead = 64 << 10
)

// A lineReader splits text into lines. Unlike bufio.Scanner, it can go on after a
// line that is too long, and it gives no partial line before an error. It never
// reads while it has a whole line.
type lineReader struct {
	r        io.Reader
	maxBytes int
	loneCR   bool // a CR ends a line too
	mayWait  bool // for a Read; otherwise next returns errWouldWait

	number   int64  // of the last line returned
	buffer   []byte // what was read; the part from start on has not been returned
	start    int
	checked  int  // how far the buffer was checked for UTF-8
	invalid  bool // it found a fault
	searched int  // how far from start there is no line ending
	readSize int
	err      error
	holdsCR  bool // with loneCR: the buffer may have one
	afterCR  bool // an LF that comes next belongs to the last line
	skipping bool // the rest of a long line is still to come
}

// next returns a line that is valid until the next call, or io.EOF. With
// ErrLineTooLong it returns the start of the line.
func (l *lineReader) next() ([]byte, error) {
	for {
		if l.afterCR && l.start < len(l.buffer) {
			l.afterCR = false
			if l.buffer[l.start] == '\n' {
				l.start++
			}
		}
		rest := l.buffer[l.start:]
		end := bytes.IndexByte(rest[l.searched:], '\n')
		if l.holdsCR {
			end = indexCRBefore(rest[l.searched:], end)
		}
		switch {
		case end >= 0:
			end += l.searched
			l.consume(end + 1)
			l.afterCR = rest[end] == '\r'
			if !l.skipping {
				return l.finish(rest[:end])
			}
			l.skipping = false
			continue
		case !l.mayWait: // the end of the input too, which is then closed
			return nil, errWouldWait
		case l.skipping:
			l.consume(len(rest))
		case len(rest)-len("\r") > l.maxBytes, len(rest) > 0 && isEnd(l.err):
			l.consume(len(rest))
			l.skipping = true
			return l.finish(rest)
		default:
			l.searched = len(rest)
		}
		if l.err != nil {
			return nil, l.err
		}
		l.fill()
	}
}

// indexCRBefore returns the place of a CR before the LF at lf, or else lf, which may be -1.
func indexCRBefore(text []byte, lf int) int {
	if lf >= 0 {
		text = text[:lf]
	}
	if cr := bytes.IndexByte(text, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

// isUTF8 checks line, which is all or the end of the last one returned. It is much
// cheaper to check the whole lines behind it along with it than one at a time.
func (l *lineReader) isUTF8(line []byte) bool {
	if l.start <= l.checked && !l.invalid {
		return true
	}
	if l.start > l.checked {
		rest := l.buffer[l.start:]
		rest = rest[:bytes.LastIndexAny(rest, "\r\n")+1]
		l.checked, l.invalid = l.start+len(rest), !utf8.Valid(rest)
	}
	return utf8.Valid(line)
}

func (l *lineReader) consume(n int) { l.start, l.searched = l.start+n, 0 }

func (l *lineReader) finish(line []byte) ([]byte, error) {
	l.number++
	if n := len(line); n > 0 && line[n-1] == '\r' {
		line = line[:n-1]
	}
	if len(line) > l.maxBytes {
		return line[:l.maxBytes], ErrLineTooLong
	}
	return line, nil
}

func (l *lineReader) fill() {
	if l.readSize == 0 {
		l.readSize = firstRead
		if l.r, l.err = asUTF8(l.r); l.err != nil {
			return
		}
	}
	if l.start > 0 {
		l.buffer, l.start, l.checked = slices.Delete(l.buffer, 0, l.start), 0, 0
	}
	held := len(l.buffer)
	if cap(l.buffer)-held < l.readSize/2 { // the start of a line is not worth a new buffer
		l.buffer = slices.Grow(l.buffer, l.readSize)
	}
	room := l.buffer[held:min(held+l.readSize, cap(l.buffer))]
	var n int
	n, l.err = l.r.Read(room)
	l.buffer = l.buffer[:held+n]
	l.holdsCR = l.loneCR && bytes.IndexByte(l.buffer[held:], '\r') >= 0 // what was held has no ending
	if n == len(room) {
		l.readSize = min(2*l.readSize, readAhead)
	}
}

// asUTF8 drops a byte order mark, and decodes the UTF-16 that one announces.
func asUTF8(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 16)
	first, err := buffered.Peek(1)
	if err != nil || first[0] < byteOrderMark[0] { // BOMOverride would hold a short first line back until it has three bytes
		return buffered, err
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}
