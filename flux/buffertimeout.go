package flux

import (
	"time"

	"github.com/millrace-go/millrace/operators"
)

// BufferTimeout sends the elements in slices of 1 to size. A slice is due when it
// is full, when wait has passed since its first element, or on completion.
//
//	source   -a-b-c--d---------e-|     size 3, wait 6
//	result   -----[abc]----[d]---[e]|
//
// A slice that is due waits for demand, and goes on filling. It reads one slice
// ahead, so it holds at most size elements, which an error discards.
func (f Flux[T]) BufferTimeout[S []T](size int, wait time.Duration) Flux[S] {
	return From(operators.BufferTimeout[T, S](f, size, wait))
}
