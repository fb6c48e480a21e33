// Package stream is the protocol of a Flux, and its adapters to Monos and to public
// publishers and subscribers.
//
// A [Plan] describes a stream. Attaching it wires one subscription, from the
// subscriber up to the sources. Between two stages the protocol is Reactive
// Streams with five changes, which spare operators their locks:
//
//  1. Attaching is pure wiring: it returns the Subscription, runs no callback
//     and sends no signal. The first Request, which may be for 0, starts it.
//  2. Receiver.Next reports whether the element used up demand. False means that
//     it was dropped, and that the sender owes another.
//  3. Receiver.End is called exactly once, also after Cancel, and never during a
//     Next. So a stage cleans up in End, and Cancel only has to travel upward.
//     After a Cancel made within Next, no further Next arrives.
//  4. A panic in Next unwinds to the nearest stage above that guards it, which
//     stops and sends it down as an error. Request, Cancel and End never panic.
//  5. A stage that ends while work above it still runs holds the Scope until
//     that work has returned. Nothing else is needed for Block to wait for it.
package stream
