package registry

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/mono"
)

var _ = rows(testedBy("Flux.ToSlice Flux.ForEach Flux.Seq Flux.SubscribeFunc Mono.Block Mono.SubscribeFunc", "TestRandomBlockingCalls"))

var errEnough = errors.New("the consumer has had enough")

// blockingCalls consume a stream, and those that can stop do so when more says no.
var blockingCalls = map[string]func(x *run, f flux.Flux[any], more func() bool) error{
	"ToSlice": func(x *run, f flux.Flux[any], _ func() bool) error {
		_, err := f.ToSlice(x.context)
		return err
	},
	"ForEach": func(x *run, f flux.Flux[any], more func() bool) error {
		return f.ForEach(x.context, func(any) error {
			if !more() {
				return errEnough
			}
			return nil
		})
	},
	"Seq": func(x *run, f flux.Flux[any], more func() bool) error {
		for _, err := range f.Seq(x.context) {
			if err != nil || !more() {
				return err
			}
		}
		return nil
	},
	"SubscribeFunc": func(x *run, f flux.Flux[any], _ func() bool) error {
		return f.SubscribeFunc(x.context, nil, func(error) {}, nil).Wait()
	},
	"Mono.Block": func(x *run, f flux.Flux[any], _ func() bool) error {
		_, err := mono.From(f).DefaultIfEmpty(nil).Block(x.context)
		return err
	},
	"Mono.SubscribeFunc": func(x *run, f flux.Flux[any], _ func() bool) error {
		return mono.From(f).SubscribeFunc(x.context, nil, func(error) {}, nil).Wait()
	},
}

// TestRandomBlockingCalls wants a call on any chain to return, and by then to
// have waited for every callback and accounted for every item.
func TestRandomBlockingCalls(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		r, s := drawChain(rt), drawScenario(rt)
		s.slow = rapid.Bool().Draw(rt, "slow")
		call := rapid.SampledFrom(slices.Sorted(maps.Keys(blockingCalls))).Draw(rt, "call")
		left := rapid.IntRange(1, 20).Draw(rt, "elements")
		deadline := rapid.SampledFrom([]time.Duration{long, 0, tick, 3 * tick, 10 * tick}).Draw(rt, "deadline")

		err := attempt(t, r, s, func(x *run) {
			defer time.AfterFunc(deadline, x.endContext).Stop()
			done := make(chan struct{})
			go func() { // which a Goexit may end
				defer close(done)
				x.checkReturn(blockingCalls[call](x, x.accounted(), func() bool { left--; return left > 0 }))
			}()
			select {
			case <-done:
			case <-time.After(100_000 * tick):
				x.expect(false, "the call hangs")
			}
			time.Sleep(200 * tick) // for callbacks that were abandoned
		})
		if err != nil {
			rt.Fatalf("%v: %v\nin the scenario %+v", r.names, err, s)
		}
	})
}

func (x *run) checkReturn(err error) {
	x.expect(err == nil || x.planned(err) || errors.Is(err, errEnough) || errors.Is(err, errContextEnded), "the call failed: %v", err)
	if x.row.is(abandons) {
		return
	}
	x.expect(x.running.Load() == 0, "the call returned while %d callbacks were running", x.running.Load())
	unaccounted := x.ledger.audit(x.row.traits)
	x.expect(x.bare || unaccounted == nil, "when the call returned, %v", unaccounted)
}
