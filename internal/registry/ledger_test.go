package registry

import (
	"fmt"
	"reflect"
	"sync"
)

type fate int

const (
	delivered fate = iota
	discarded
	used
)

// A ledger knows what became of each item. A nil one keeps no accounts.
type ledger struct {
	mu    sync.Mutex
	fates [][3]int // by item and fate
}

func (l *ledger) issue() item {
	if l == nil {
		return 0
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fates = append(l.fates, [3]int{})
	return item(len(l.fates))
}

func (l *ledger) note(v item, f fate) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if v > 0 && int(v) <= len(l.fates) {
		l.fates[v-1][f]++
	}
}

// noteAll notes each item within v. It follows no pointer, so it stays out of streams.
func (l *ledger) noteAll(v reflect.Value, f fate) {
	switch v.Kind() {
	case reflect.Int64:
		if v.Type() == reflect.TypeFor[item]() {
			l.note(item(v.Int()), f)
		}
	case reflect.Interface:
		l.noteAll(v.Elem(), f)
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			l.noteAll(element, f)
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			l.noteAll(field, f)
		}
	}
}

// count returns how many items were issued, and how many of them have a fate.
func (l *ledger) count() (issued, settled int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, fates := range l.fates {
		if fates != [3]int{} {
			settled++
		}
	}
	return len(l.fates), settled
}

// audit describes the first item that was not accounted for exactly once.
func (l *ledger) audit(traits trait) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, f := range l.fates {
		total := f[delivered] + f[discarded] + f[used]
		if total == 0 && traits&consumes == 0 || total > 1 && traits&repeats == 0 {
			return fmt.Errorf("item %d of %d was delivered %d, discarded %d and used up %d times",
				i+1, len(l.fates), f[delivered], f[discarded], f[used])
		}
	}
	return nil
}
