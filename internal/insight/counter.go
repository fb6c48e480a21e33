//go:build race || !amd64

package insight

import "sync/atomic"

// A counter has one writer at a time, and any number of readers.
type counter struct{ n atomic.Int64 }

func (c *counter) increment()  { c.n.Add(1) }
func (c *counter) load() int64 { return c.n.Load() }
