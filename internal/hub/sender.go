package hub

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/millrace-go/millrace/internal/loop"
)

// Go has no goroutine identity, but a stack trace shows the arguments of each frame. So a
// hub calls its members under a frame that has its Loop as the first argument. That costs
// an element one call, and a producer looks for the frame only when it is about to wait.
// A trace leaves out the frames that are more than 50 from both ends of the stack.

// sendAs runs send, which is behind the gate of lp and calls its members.
//
//go:noinline
func sendAs(lp *loop.Loop, send func()) {
	send()
	runtime.KeepAlive(lp) // or the trace could show a stale value
}

// sendFrame is the return address in sendAs.
var sendFrame = sync.OnceValue(func() uintptr {
	var pc [1]uintptr
	sendAs(nil, func() { runtime.Callers(2, pc[:]) })
	return pc[0]
})

// isSendingFor reports whether the goroutine is within sendAs for lp.
func isSendingFor(lp *loop.Loop) bool {
	return isSending() && bytes.Contains(stackTrace(), fmt.Appendf(nil, "hub.sendAs(%p,", lp))
}

// isSending spares most producers the trace, which takes far longer.
func isSending() bool {
	var pcs [64]uintptr
	for skip, n := 0, len(pcs); n == len(pcs); skip += n {
		n = runtime.Callers(skip, pcs[:])
		if slices.Contains(pcs[:n], sendFrame()) {
			return true
		}
	}
	return false
}

func stackTrace() []byte {
	for trace := make([]byte, 8<<10); ; trace = make([]byte, 2*len(trace)) {
		if n := runtime.Stack(trace, false); n < len(trace) {
			return trace[:n]
		}
	}
}
