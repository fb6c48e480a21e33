package pool

import (
	"bytes"
	"runtime"
	"strconv"
	"time"
)

// A Bubble identifies a testing/synctest bubble. Zero is the real world.
type Bubble uint32

// CurrentBubble returns the caller's bubble. Outside tests it costs one reading of
// the clock: only a bubble's fake time has no monotonic part.
func CurrentBubble() Bubble {
	if now := time.Now(); now != now.Round(0) { // Equal would ignore that part
		return 0
	}
	return bubbleInStackTrace()
}

// bubbleInStackTrace reads the one place where the runtime names the bubble.
// A test fails if Go changes it.
func bubbleInStackTrace() Bubble {
	header := make([]byte, 160)
	header = header[:runtime.Stack(header, false)]
	_, rest, _ := bytes.Cut(header, []byte("synctest bubble "))
	digits, _, _ := bytes.Cut(rest, []byte("]"))
	id, _ := strconv.ParseUint(string(digits), 10, 32)
	return Bubble(id)
}
