package connect

import (
	"database/sql"
	"sync"
)

// heldByRows counts the connections of each limited pool that streams of Rows hold.
var heldByRows = struct {
	sync.Mutex
	count map[*sql.DB]int
}{count: map[*sql.DB]int{}}

// A heldConnection is one of those.
type heldConnection struct {
	pool     *sql.DB
	waits    int64 // the pool's WaitCount before the stream's own query, which counts if others were waiting
	released bool  // under heldByRows
}

func holdConnection(pool *sql.DB, waits int64) *heldConnection {
	heldByRows.Lock()
	defer heldByRows.Unlock()
	heldByRows.count[pool]++
	return &heldConnection{pool: pool, waits: waits}
}

// release may be called again.
func (c *heldConnection) release() {
	heldByRows.Lock()
	defer heldByRows.Unlock()
	if c.released {
		return
	}
	c.released = true
	heldByRows.count[c.pool]--
	if heldByRows.count[c.pool] == 0 {
		delete(heldByRows.count, c.pool)
	}
}

// isWanted reports whether a query may be waiting that only the end of a Rows can serve.
// Package sql tells neither whose query that is, nor whether it has given up.
func (c *heldConnection) isWanted() bool {
	stats := c.pool.Stats()
	heldByRows.Lock()
	defer heldByRows.Unlock()
	return stats.WaitCount > c.waits && heldByRows.count[c.pool] >= stats.MaxOpenConnections
}
