package pool

import "runtime"

// Growing a stack moves every frame on it. So a new goroutine grows its own while it has
// none to move, which costs a fraction of doing it half way down a pipeline.

// GrowStack makes room for the frames that an element passes through.
func GrowStack() { reserve[[1536]byte]() }

// GrowStackToStart makes room for a whole subscription, whose start and end go deeper.
func GrowStackToStart() { reserve[[5000]byte]() }

//go:noinline
func reserve[Room [1536]byte | [5000]byte]() {
	if never {
		var room Room // its size counts, though it is never cleared
		runtime.KeepAlive(room[spin(0)])
	}
}

var never bool
