package kafka

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/queue"
)

const (
	// fetchBytes is the default size of a partition's fetch. Decoded, it takes several times as much.
	fetchBytes = 256 << 10
	// backlogBytes is the least that a partition may hold before it is paused.
	backlogBytes = 1 << 20
	// recordOverhead is about what a record takes beside its key and value.
	recordOverhead = 200
)

type partitionID struct {
	topic  string
	number int32
}

// A partition is the state of one assignment of a partition: when it is assigned again,
// that is a new one. Its records go from the backlog to the window a block at a time,
// and from there into the flow one by one.
type partition struct {
	partitionID
	holdings *holdings

	unsent []Record // of the newest block; only the flow's source uses it

	// These are under the lock of the holdings.
	backlog   queue.FIFO[*fetch]
	bytes     int
	paused    bool // in the client
	inLine    bool // or enlisted
	window    window
	committed int64 // the length of the prefix that is
	abandoned int64 // records that were settled unfinished

	sent      atomic.Int64
	pauses    atomic.Int64 // by the stages
	watched   atomic.Bool  // the source or a rebalance waits for records to be settled
	awaited   atomic.Int64 // the record that keeps the window full, or an earlier one
	revoked   atomic.Bool  // no more records enter the flow
	withdrawn atomic.Bool  // nothing more is committed, but for the prefix at that moment
}

type fetch struct {
	records []*kgo.Record
	bytes   int
}

func newFetch(records []*kgo.Record) *fetch {
	f := &fetch{records: records, bytes: len(records) * recordOverhead}
	// Two fetches of this size are a backlog, and to count on costs a cache miss for each record.
	for i := 0; i < len(records) && f.bytes < backlogBytes/2; i++ {
		f.bytes += len(records[i].Key) + len(records[i].Value)
	}
	return f
}

// backedUp reports whether the partition needs no further fetch. One that is being
// read is not enough, as the next would come only after a round trip.
func (p *partition) backedUp() bool { return p.backlog.Len() >= 2 && p.bytes >= backlogBytes }

// take returns the next record of the newest block, if it may enter the flow.
func (p *partition) take() *Record {
	if len(p.unsent) == 0 || p.pauses.Load() > 0 {
		return nil
	}
	// Counted first, so that a rebalance either stops the record or waits for it.
	if p.sent.Add(1); p.revoked.Load() {
		p.sent.Add(-1)
		return nil
	}
	r := &p.unsent[0]
	p.unsent = p.unsent[1:]
	return r
}

// nextBlock moves up to room records from the backlog to the window, and reports whether they used up a fetch.
func (p *partition) nextBlock(room int) (last bool) {
	f := p.backlog.At(0)
	n := min(len(f.records), room, blockSize)
	p.unsent, f.records = p.window.add(p, f.records[:n]), f.records[n:]
	if len(f.records) == 0 {
		p.bytes -= p.backlog.Pop().bytes
	}
	return len(f.records) == 0
}

// busy reports whether a revoked partition has records in flight.
func (p *partition) busy() bool { return p.sent.Load() > p.window.finished()+p.abandoned }

// These implement flow.Partition.

func (p *partition) Alone() bool { return !p.holdings.several.Load() }
func (p *partition) Pause()      { p.pauses.Add(1) }

func (p *partition) Resume() {
	p.pauses.Add(-1)
	p.holdings.mu.Lock()
	defer p.holdings.mu.Unlock()
	p.holdings.enlist(p)
}
