package connect

import (
	"context"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
)

// An rxContext is the context that FromRxGo gives to an Observable.
//
// When their context ends, RxGo's Range and Interval may return without closing their
// channel, so draining it would never end. They need no draining if they follow this
// context, which shows in the calls of Done.
type rxContext struct {
	context.Context
	used     latch       // Done was called, if only to derive another context
	sentWith latch       // RxGo has sent an item under this very context
	hot      atomic.Bool // sentWith is wanted
}

func newRxContext(parent context.Context) (*rxContext, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	c := &rxContext{Context: ctx}
	c.used.isSet, c.sentWith.isSet = make(chan struct{}), make(chan struct{})
	return c, cancel
}

func (c *rxContext) Done() <-chan struct{} {
	c.used.set()
	if c.hot.Load() {
		if pc, _, _, _ := runtime.Caller(1); strings.HasSuffix(runtime.FuncForPC(pc).Name(), "Item.SendContext") {
			c.hot.Store(false)
			c.sentWith.set()
		}
	}
	return c.Context.Done()
}

// needsNoDrain returns a channel that is closed once observable is known to need no draining.
func (c *rxContext) needsNoDrain(observable any) <-chan struct{} {
	switch rxSourceOf(observable) {
	case "rangeIterable", "sliceIterable":
		return c.used.isSet
	case "eventSourceIterable": // it may have other observers, which a wrong guess would freeze
		c.hot.Store(true)
		return c.sentWith.isSet
	}
	return nil
}

// rxSourceOf returns the name of an unexported type, since nothing else tells RxGo's sources apart.
func rxSourceOf(observable any) string {
	impl := reflect.Indirect(reflect.ValueOf(observable))
	if impl.Kind() != reflect.Struct {
		return ""
	}
	iterable := impl.FieldByName("iterable")
	if iterable.Kind() != reflect.Interface || iterable.Elem().Kind() != reflect.Pointer {
		return ""
	}
	return iterable.Elem().Type().Elem().Name()
}

type latch struct {
	once  sync.Once
	isSet chan struct{}
}

func (l *latch) set() { l.once.Do(func() { close(l.isSet) }) }
