package kafka

import (
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/flow"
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
// that is a new one. Its plain fields are under the lock of its holdings.
type partition struct {
	partitionID
	holdings *holdings

	backlog queue.FIFO[*fetch] // fetched, and not yet in the flow
	bytes   int
	paused  bool // in the client
	pauses  int  // by the stages
	inLine  bool // for a turn

	// The window counts records and not offsets, which have gaps.
	window    flow.Window[kgo.EpochOffset]
	committed int64 // the length of the prefix that is
	inFlight  int

	awaited   atomic.Int64 // the record that keeps the window full, or an earlier one
	revoked   atomic.Bool  // no more records enter the flow
	withdrawn atomic.Bool  // nothing more is committed, but for the prefix at that moment
}

type fetch struct {
	records []Record
	bytes   int
}

func newFetch(records []*kgo.Record) *fetch {
	f := &fetch{records: make([]Record, len(records))}
	for i, r := range records {
		f.records[i].Record = r
		if f.bytes < backlogBytes { // more would change nothing, and costs a cache miss for each record
			f.bytes += len(r.Key) + len(r.Value) + recordOverhead
		}
	}
	return f
}

// backedUp reports whether the partition needs no further fetch. One that is being
// read is not enough, as the next would come only after a round trip.
func (p *partition) backedUp() bool { return p.backlog.Len() >= 2 && p.bytes >= backlogBytes }

// take moves the next record from the backlog to the window, and reports whether it was the last of its fetch.
func (p *partition) take() (r *Record, last bool) {
	f := p.backlog.At(0)
	r, f.records = &f.records[0], f.records[1:]
	r.from, r.number = p, p.window.Add(kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset})
	if len(f.records) == 0 {
		p.bytes -= p.backlog.Pop().bytes
	}
	return r, len(f.records) == 0
}

// These implement flow.Partition.

func (p *partition) Alone() bool { return !p.holdings.several.Load() }
func (p *partition) Pause()      { p.addPauses(1) }
func (p *partition) Resume()     { p.addPauses(-1) }

func (p *partition) addPauses(n int) {
	p.holdings.mu.Lock()
	defer p.holdings.mu.Unlock()
	p.pauses += n
	p.holdings.enlist(p)
}
