// Package engine owns the concurrency of every operator.
//
// A [Plan] describes a stream. Attaching it wires one subscription, from the
// subscriber up to the sources. Between two stages the protocol is Reactive
// Streams with five changes, which spare operators their locks:
//
//  1. Attaching is pure wiring: it returns the Subscription, runs no callback
//     and sends no signal. The first Request, which may be for 0, starts it.
//  2. Sink.Next reports whether the element used up demand. False means that
//     it was dropped, and that the sender owes another.
//  3. Sink.End is called exactly once, also after Cancel, and never during a
//     Next. So a stage cleans up in End, and Cancel only has to travel upward.
//     After a Cancel made within Next, no further Next arrives.
//  4. A panic in Next unwinds to the nearest stage above that guards it, which
//     stops and sends it down as an error. Request, Cancel and End never panic.
//  5. A stage that ends while work above it still runs holds the [Scope] until
//     that work has returned. Nothing else is needed for Block to wait for it.
//
// An operator takes the lightest shape that fits:
//
//   - [Relay]: reacts to its one upstream, and passes demand through.
//   - [Sequence]: runs upstreams one after another.
//   - [Machine]: anything with several upstreams, a queue or a timer. Its step
//     function runs behind a gate, on one goroutine at a time.
package engine
