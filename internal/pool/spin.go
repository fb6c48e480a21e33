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
