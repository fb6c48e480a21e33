package signaltest

import (
	"fmt"
	"time"

	"github.com/millrace-go/millrace"
)

// A Record is what a [Recorder] has seen so far.
type Record[T any] struct {
	Subscription millrace.Subscription
	Signals      []Signal[T] // all but OnSubscribe
	Elements     int64
	End          Signal[T] // the first terminal signal; its Kind is empty until then
	Breach       error     // the first rule that the publisher broke

	subscribed bool
	requested  int64
	running    int // signals that have not returned
	calling    int // those among them that are calling the subscription, and so may nest another
}

// Ended reports whether a terminal signal has come.
func (r Record[T]) Ended() bool { return r.End.Kind != "" }

// A Recorder is a subscriber that keeps its signals and checks each against the
// rules that hold at all times.
type Recorder[T any] struct {
	Watched[Record[T]]
	// During runs inside each signal, after it is recorded. It must call the
	// subscription through [Recorder.Reenter].
	During func(Kind)
}

// OnSubscribe implements millrace.Subscriber.
func (r *Recorder[T]) OnSubscribe(subscription millrace.Subscription) {
	r.receive(Signal[T]{Kind: Subscribe}, subscription)
}

// OnNext implements millrace.Subscriber.
func (r *Recorder[T]) OnNext(element T) { r.receive(Signal[T]{Kind: Next, Element: element}, nil) }

// OnError implements millrace.Subscriber.
func (r *Recorder[T]) OnError(err error) { r.receive(Signal[T]{Kind: Error, Err: err}, nil) }

// OnComplete implements millrace.Subscriber.
func (r *Recorder[T]) OnComplete() { r.receive(Signal[T]{Kind: Complete}, nil) }

// Request counts the demand and passes it on, if there is a subscription.
func (r *Recorder[T]) Request(n int64) {
	r.Update(func(record *Record[T]) { record.requested = AddDemand(record.requested, n) })
	if subscription := r.Get().Subscription; subscription != nil {
		subscription.Request(n)
	}
}

// Cancel cancels the subscription, if there is one.
func (r *Recorder[T]) Cancel() {
	if subscription := r.Get().Subscription; subscription != nil {
		subscription.Cancel()
	}
}

// Reenter runs a call that a signal makes on the subscription. A signal that
// comes meanwhile counts as nested, which rule 3.10 allows, not as overlapping.
func (r *Recorder[T]) Reenter(call func()) {
	r.Update(func(record *Record[T]) { record.calling++ })
	defer r.Update(func(record *Record[T]) { record.calling-- })
	call()
}

func (r *Recorder[T]) receive(signal Signal[T], subscription millrace.Subscription) {
	signal.At = time.Now()
	r.Update(func(record *Record[T]) {
		if record.Breach == nil {
			record.Breach = record.judge(signal, subscription)
		}
		record.add(signal, subscription)
		record.running++
	})
	defer r.Update(func(record *Record[T]) { record.running-- })
	if r.During != nil {
		r.During(signal.Kind)
	}
}

func (r Record[T]) judge(signal Signal[T], subscription millrace.Subscription) error {
	switch {
	case signal.Kind == Subscribe && r.subscribed:
		return fmt.Errorf("rule 2.12: a second %v", signal)
	case signal.Kind != Subscribe && !r.subscribed:
		return fmt.Errorf("rule 1.9: %v before OnSubscribe", signal)
	case signal.Kind == Subscribe && subscription == nil, signal.Kind == Error && signal.Err == nil:
		return fmt.Errorf("rule 2.13: %s(nil)", signal.Kind)
	case r.running > r.calling:
		return fmt.Errorf("rule 1.3: %v while another signal was running", signal)
	case r.Ended():
		return fmt.Errorf("rule 1.7: %v after %v", signal, r.End)
	case signal.Kind == Next && r.Elements >= r.requested:
		return fmt.Errorf("rule 1.1: %v beyond the %d requested", signal, r.requested)
	}
	return nil
}

func (r *Record[T]) add(signal Signal[T], subscription millrace.Subscription) {
	if signal.Kind == Subscribe {
		r.subscribed, r.Subscription = true, subscription
		return
	}
	r.Signals = append(r.Signals, signal)
	if signal.Kind == Next {
		r.Elements++
	} else if !r.Ended() {
		r.End = signal
	}
}
