package kafka

import (
	"math/bits"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace-go/millrace/internal/queue"
)

// blockSize is the number of bits in a block's mask.
const blockSize = 64

// A block is a run of records that entered a window together. A record finishes by
// setting its bit, with no lock. A block keeps no record in memory.
type block struct {
	from      *partition
	first     int64 // the number of its first record
	positions []kgo.EpochOffset
	finished  atomic.Uint64
}

// finish is called at most once for each number.
func (b *block) finish(number int64) { b.finished.Or(1 << (number - b.first)) }

// A window finds the longest finished prefix of a partition. It counts records and
// not offsets, which have gaps.
type window struct {
	blocks queue.FIFO[*block] // from that of the oldest unfinished record on
	added  int64
	prefix int64           // as of the last advance
	last   kgo.EpochOffset // of the prefix
}

// add numbers up to blockSize records.
func (w *window) add(from *partition, fetched []*kgo.Record) []Record {
	b := &block{from: from, first: w.added, positions: make([]kgo.EpochOffset, len(fetched))}
	records := make([]Record, len(fetched))
	for i, r := range fetched {
		b.positions[i] = kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset}
		records[i] = Record{r, b, b.first + int64(i)}
	}
	w.blocks.Push(b)
	w.added += int64(len(fetched))
	return records
}

// advance brings the prefix up to date, and returns how many records come after it.
func (w *window) advance() (length int) {
	for w.blocks.Len() > 0 {
		b := w.blocks.At(0)
		n := bits.TrailingZeros64(^b.finished.Load())
		if n > 0 {
			w.prefix, w.last = b.first+int64(n), b.positions[n-1]
		}
		if n < len(b.positions) {
			break
		}
		w.blocks.Pop()
	}
	return int(w.added - w.prefix)
}

// finished counts the records that are, in the prefix or after it.
func (w *window) finished() int64 {
	count := w.added
	for i := range w.blocks.Len() {
		b := w.blocks.At(i)
		count -= int64(len(b.positions) - bits.OnesCount64(b.finished.Load()))
	}
	return count
}
