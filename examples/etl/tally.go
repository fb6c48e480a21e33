package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/millrace-go/millrace/flux"
)

const eraseLine = "\r\x1b[K"

// A tally counts the rows of one run. Earlier are those that another run has handled.
type tally struct{ read, stored, dead, earlier atomic.Int64 }

func (t *tally) String() string {
	text := fmt.Sprintf("%d read, %d stored, %d dead letters", t.read.Load(), t.stored.Load(), t.dead.Load())
	if earlier := t.earlier.Load(); earlier > 0 {
		text += fmt.Sprintf(", %d done before", earlier)
	}
	return text
}

// showOn keeps the counts on the screen, if it is a terminal, until hide is called.
func (t *tally) showOn(screen *os.File) (hide func()) {
	if info, err := screen.Stat(); err != nil || info.Mode()&fs.ModeCharDevice == 0 {
		return func() {}
	}
	redraws := flux.Interval(100*time.Millisecond).
		SubscribeFunc(context.Background(), func(int64) { fmt.Fprint(screen, eraseLine, t) }, nil, nil)
	return func() {
		redraws.Cancel()
		<-redraws.Done()
		fmt.Fprint(screen, eraseLine)
	}
}
