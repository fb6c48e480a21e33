package connect

import (
	"time"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/queue"
)

const (
	firstLook, longestLook = 10 * time.Millisecond, time.Second
	// standingPerRow is how long a stream must have stood still for each row that it holds.
	standingPerRow = 10 * time.Microsecond
)

// A rowBuffer reads ahead for a stream that stands still while its connection is wanted.
//
// Its consumer may be what waits for that connection, or may just be slow. So the buffer
// grows with the time that the stream has stood: the first gets its connection in the end,
// and the second costs bounded memory. The timer changes only when a row is read.
type rowBuffer[T any] struct {
	reader     *rowReader[T]
	connection *heldConnection

	// lock guards the rest. It is held during I/O, and a channel serves its waiters in turn.
	lock     chan struct{}
	ahead    queue.FIFO[T]
	ended    bool
	err      error
	timer    *time.Timer
	wait     time.Duration // for the timer
	advanced bool          // the stream has taken a row since the last look
	stood    time.Duration // while the connection was wanted
}

func newRowBuffer[T any](reader *rowReader[T], connection *heldConnection) *rowBuffer[T] {
	b := &rowBuffer[T]{reader: reader, connection: connection, lock: make(chan struct{}, 1), wait: firstLook}
	b.locked(func() { b.timer = time.AfterFunc(b.wait, b.look) })
	return b
}

func (b *rowBuffer[T]) locked(fn func()) {
	b.lock <- struct{}{}
	defer func() { <-b.lock }()
	fn()
}

// next is that of the reader.
func (b *rowBuffer[T]) next() (element T, ok bool, err error) {
	b.locked(func() {
		b.advanced = true
		switch {
		case b.ahead.Len() > 0:
			element, ok = b.ahead.Pop(), true
		case b.ended:
			err = b.err
		default:
			element, ok, err = b.reader.next()
		}
	})
	return element, ok, err
}

func (b *rowBuffer[T]) look() {
	wanted := b.connection.isWanted()
	b.locked(func() {
		if b.advanced {
			b.advanced, b.stood, b.wait = false, 0, firstLook
			return
		}
		if wanted {
			b.stood += b.wait
		}
		b.wait = min(2*b.wait, longestLook)
	})
	for more := true; more; {
		b.locked(func() {
			more = !b.ended && wanted && !b.advanced && b.ahead.Len() < int(b.stood/standingPerRow)
			if more {
				b.readAhead()
			} else if !b.ended {
				b.timer.Reset(b.wait)
			}
		})
	}
}

// readAhead keeps the end, a failure or a panic for when the stream has got that far.
func (b *rowBuffer[T]) readAhead() {
	var element T
	var ok bool
	fault.Try(func() (err error) {
		element, ok, err = b.reader.next()
		return err
	}, func(err error) {
		if ok {
			b.ahead.Push(element)
			return
		}
		b.ended, b.err = true, err
		b.reader.rows.Close()
		b.connection.release()
	})
}

// stop waits for a row that is being read, and hands over those that were not taken.
func (b *rowBuffer[T]) stop(unsent func(T)) {
	b.locked(func() {
		b.ended = true
		b.timer.Stop()
	})
	b.connection.release()
	for b.ahead.Len() > 0 { // a look that is under way no longer touches it
		unsent(b.ahead.Pop())
	}
}
