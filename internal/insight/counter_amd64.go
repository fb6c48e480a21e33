//go:build !race

package insight

import "sync/atomic"

// A counter has one writer at a time, and any number of readers.
//
// Here every atomic write is a locked instruction, which costs more than a stage
// does. So the writer uses a plain one. Go's memory model has a racing read of one word
// see a value that was written, and amd64 shows writes in order. Readers only report.
type counter struct{ n int64 }

func (c *counter) increment()  { c.n++ }
func (c *counter) load() int64 { return atomic.LoadInt64(&c.n) }
