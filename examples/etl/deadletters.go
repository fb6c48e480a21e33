package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"sync"
)

type deadLetter struct {
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Text   string `json:"text"`
}

// deadLetters is called from several stages at once. A discard hook cannot fail
// its stream, so it keeps the first error for those who can.
type deadLetters struct {
	to     io.Writer
	counts *tally

	mu  sync.Mutex
	err error
}

func (d *deadLetters) bury(r *row) {
	d.mu.Lock()
	defer d.mu.Unlock()
	letter := deadLetter{r.Number, cmp.Or(r.rejection, errUnfinished).Error(), r.Text}
	if err := json.NewEncoder(d.to).Encode(letter); err != nil {
		d.err = cmp.Or(d.err, fmt.Errorf("the dead letter of line %d: %w", r.Number, err))
		return
	}
	d.counts.dead.Add(1)
}

func (d *deadLetters) failure() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}
