package pool

import "runtime"

// spinsPerMicrosecond is rough. Counting needs no clock, which under
// testing/synctest would stand still.
const spinsPerMicrosecond = 2000

// Spin keeps the goroutine off shared cache lines for about that many microseconds.
func Spin(microseconds int) {
	if canSpin() {
		runtime.KeepAlive(spin(microseconds * spinsPerMicrosecond))
	}
}

// canSpin reports whether another goroutine can make progress meanwhile.
func canSpin() bool { return runtime.GOMAXPROCS(0) > 1 }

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
