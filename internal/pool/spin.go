package pool

import "runtime"

// spinsPerMicrosecond is rough. Counting needs no clock, which under
// testing/synctest would stand still.
const spinsPerMicrosecond = 2000

// Dawdle keeps the goroutine off shared cache lines for about that many microseconds.
func Dawdle(microseconds int) { runtime.KeepAlive(spin(microseconds * spinsPerMicrosecond)) }

//go:noinline
func spin(times int) (sum int) {
	for i := range times {
		sum += i
	}
	return sum
}

// GrowStack makes room for a pipeline's frames while a new goroutine has none to
// move, which costs a fraction of doing it half way down.
//
//go:noinline
func GrowStack() {
	if never {
		var room [1536]byte // its size counts, though it is never cleared
		runtime.KeepAlive(room[spin(0)])
	}
}

var never bool

// Poll reports whether done has come true within about that many microseconds.
func Poll(microseconds int, done func() bool) bool {
	for range microseconds * 16 {
		if done() {
			return true
		}
		runtime.KeepAlive(spin(spinsPerMicrosecond / 16))
	}
	return false
}
