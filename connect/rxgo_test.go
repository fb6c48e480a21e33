package connect_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/connect"
	"github.com/millrace-go/millrace/flux"
)

// These stand in for RxGo v2, with its types, its signatures and its ways.
type (
	rxItem struct {
		V any
		E error
	}
	rxOption     struct{ ctx context.Context }
	rxProducer   func(context.Context, chan<- rxItem)
	rxObservable struct {
		observe  func([]rxOption) <-chan rxItem
		iterable any
	}
	rangeIterable       struct{}
	eventSourceIterable struct{}
)

func (i rxItem) SendContext(ctx context.Context, items chan<- rxItem) bool {
	select {
	case <-ctx.Done():
		return false
	case items <- i:
		return true
	}
}

func (o *rxObservable) Observe(options ...rxOption) <-chan rxItem { return o.observe(options) }

func rxWithContext(ctx context.Context) rxOption { return rxOption{ctx} }

// rxRun lets the last context win, so an observer's replaces the stage's own.
func rxRun(produce rxProducer, items chan rxItem, options []rxOption) <-chan rxItem {
	ctx := context.Background()
	for _, option := range options {
		ctx = option.ctx
	}
	go func() {
		defer close(items)
		produce(ctx, items)
	}()
	return items
}

// rxDefer runs produce for each observer.
func rxDefer(produce rxProducer, own ...rxOption) *rxObservable {
	return &rxObservable{observe: func(options []rxOption) <-chan rxItem {
		return rxRun(produce, make(chan rxItem), slices.Concat(own, options))
	}}
}

func rxJust(all []rxItem, own ...rxOption) *rxObservable {
	return rxDefer(func(ctx context.Context, items chan<- rxItem) {
		for _, item := range all {
			select {
			case items <- item:
			case <-ctx.Done():
				return
			}
		}
	}, own...)
}

// rxCreate runs produce at once. A later observer finds the channel closed.
func rxCreate(produce rxProducer) *rxObservable {
	items := rxRun(produce, make(chan rxItem), nil)
	return &rxObservable{observe: func([]rxOption) <-chan rxItem { return items }}
}

// rxFlatMap has one channel for all observers, as FlatMap and Count do, so a second crashes the process.
func rxFlatMap(produce rxProducer) *rxObservable {
	items := make(chan rxItem)
	return &rxObservable{observe: func(options []rxOption) <-chan rxItem { return rxRun(produce, items, options) }}
}

// rxCount is Range or Interval, which leave their channel open when ctx ends.
func rxCount(ctx context.Context, iterable any) *rxObservable {
	return &rxObservable{iterable: iterable, observe: func([]rxOption) <-chan rxItem {
		items := make(chan rxItem)
		go func() {
			for n := range 1000 {
				if !(rxItem{V: n}).SendContext(ctx, items) {
					return
				}
			}
			close(items)
		}()
		return items
	}}
}

func fromRx[T any](observable *rxObservable) flux.Flux[T] {
	return connect.FromRxGo[T](func(context.Context) *rxObservable { return observable })
}

func TestFromRxGoChecksEachItem(t *testing.T) {
	first := func(items ...rxItem) error { return failure(fromRx[int](rxJust(items)).Take(1)) }
	assert.NoError(t, first(rxItem{E: millrace.ErrSkip}, rxItem{V: 1}))
	assert.ErrorIs(t, first(rxItem{E: errDown}), errDown)
	assert.ErrorContains(t, first(rxItem{V: "1"}), "holds string, want int")
	assert.ErrorContains(t, first(rxItem{}), "holds <nil>, want int")

	got, err := fromRx[error](rxJust([]rxItem{{}})).ToSlice(strict(t))
	assert.NoError(t, err)
	assert.Equal(t, []error{nil}, got)
}

func TestRetryNeverObservesAnObservableAgain(t *testing.T) {
	fail := func(_ context.Context, items chan<- rxItem) { items <- rxItem{E: errDown} }
	for _, create := range []func(rxProducer) *rxObservable{rxCreate, rxFlatMap} {
		err := failure(fromRx[int](create(fail)).Retry(2))
		assert.ErrorIs(t, err, connect.ErrConsumed)
		assert.ErrorIs(t, err, errDown)

		made := 0
		err = failure(connect.FromRxGo[int](func(context.Context) *rxObservable { made++; return create(fail) }).Retry(2))
		assert.ErrorIs(t, err, errDown)
		assert.Equal(t, 3, made)
	}
}

func TestLeavingAHotObservableHoldsUpNoOtherObserver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		other := 0
		hot := rxCreate(func(_ context.Context, items chan<- rxItem) {
			for ; other < 100; other++ {
				items <- rxItem{V: other}
			}
		})
		assert.NoError(t, failure(fromRx[int](hot).Take(1)))
		synctest.Wait()
		assert.Equal(t, 100, other)
	})
}

func TestAnObservableKeepsItsOwnContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		own, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		got, err := fromRx[error](rxDefer(func(ctx context.Context, items chan<- rxItem) {
			<-ctx.Done()
			items <- rxItem{V: ctx.Err()}
		}, rxWithContext(own))).ToSlice(strict(t))
		assert.NoError(t, err)
		assert.Equal(t, []error{context.DeadlineExceeded}, got)
	})
}

func TestLeavingStopsAnEndlessObservable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // it would not return otherwise
		got, err := connect.FromRxGo[int](func(ctx context.Context) *rxObservable {
			return rxDefer(func(ctx context.Context, items chan<- rxItem) {
				for ctx.Err() == nil {
					items <- rxItem{V: 1}
				}
			}, rxWithContext(ctx))
		}).Take(2).ToSlice(context.Background())
		assert.NoError(t, err)
		assert.Equal(t, []int{1, 1}, got)
	})
}

func TestLeavingARangeOrAnIntervalLeavesNoGoroutine(t *testing.T) {
	for name, create := range map[string]func(context.Context) *rxObservable{
		"Range":                   func(ctx context.Context) *rxObservable { return rxCount(ctx, new(rangeIterable)) },
		"Range without a context": func(context.Context) *rxObservable { return rxCount(context.Background(), new(rangeIterable)) },
		"Range with a derived one": func(ctx context.Context) *rxObservable {
			derived, cancel := context.WithCancel(ctx)
			context.AfterFunc(derived, cancel)
			return rxCount(derived, new(rangeIterable))
		},
		"Interval": func(ctx context.Context) *rxObservable { return rxCount(ctx, new(eventSourceIterable)) },
		"a shared source": func(ctx context.Context) *rxObservable {
			go func() { <-ctx.Done() }()
			return rxCount(context.Background(), new(eventSourceIterable))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { // it fails if one is left
				got, err := connect.FromRxGo[int](create).Take(2).ToSlice(strict(t))
				assert.NoError(t, err)
				assert.Equal(t, []int{0, 1}, got)
			})
		})
	}
}
