// Package flux builds streams of any number of elements.
//
// A [Flux] is an immutable description of a stream. Nothing runs until you subscribe to it
// with [Flux.ForEach], [Flux.ToSlice], [Flux.Seq], [Flux.SubscribeFunc] or [Flux.Subscribe].
// Each subscription runs it afresh.
//
// # Words
//
// A chain is a source followed by operators, each of which is a stage. The stages above
// one, also called its upstream, are nearer to the source. Those below are nearer to the
// consumer. A stage requests elements from its upstream, and its demand is the number that
// it has been asked for and has not sent yet. Work runs in place if it runs on the goroutine
// that asked for it. An inner stream is one that a callback makes of an element.
//
// In the diagrams time runs to the right. A letter or digit is an element, | is completion,
// # is an error, and ^ is a subscription. Signals in parentheses come at the same moment.
//
// # Rules for every operator
//
// These hold for mono.Mono too.
//
//   - Backpressure: no stage gets more elements than it requested. If a stage holds
//     elements, its doc says how many.
//   - Context: the ctx given at subscription reaches every callback that takes one. When it
//     ends, the stream fails with its cause, and no operator recovers from that. A callback's
//     ctx is cancelled when its stream is cancelled or fails. As with errgroup, it may also
//     be cancelled once the stream has completed, so do not keep it.
//   - Waiting: a blocking call such as ForEach returns only when every callback has
//     returned. To stop waiting for one, use [Flux.Timeout].
//   - Discards: an element that a stage took in and does not deliver is discarded, which
//     means that it goes once to [Flux.DoOnDiscard], if there is one. That includes what a
//     filter drops, and the element whose callback failed.
//   - Errors: the first error cancels the upstream and ends the stream. It overtakes queued
//     elements, unless the operator's doc says that it waits. Later errors go to the
//     dropped-error hook, which logs them with slog: see streamctx.WithDroppedErrorHook.
//   - Skipping: a callback that can return an error for an element may return
//     millrace.ErrSkip. That drops the element, and the stream goes on.
//   - Recovery: a channel, a sink or a group cannot send an element twice. If a failure takes
//     other elements of such a source with it, a retry or a fallback fails with
//     millrace.ErrLost. It goes ahead if a DoOnDiscard gets all those elements.
//   - A panic or runtime.Goexit in a callback is a *millrace.PanicError. A full or
//     closed scheduler is schedulers.ErrRejected. A bad argument is
//     millrace.ErrInvalidArgument. All three arrive as the stream's error.
//   - Goroutines: a stage's callbacks never overlap unless it takes a concurrency. They run
//     where [Flux.SubscribeOn] and [Flux.PublishOn] say, and otherwise on the goroutine that
//     brought the element or the request. A Timeout that runs out does not wait for the
//     scheduler of a PublishOn above it.
//
// # Why the methods have a type parameter
//
// Most methods have one that callers never write, as in Take[_ lazy]. It keeps your builds
// fast: Go compiles every plain method of Flux[T] for each element type in a package, but
// a generic method only where it is called. ForEach, ToSlice, Subscribe and a Mono's Block
// are plain methods, so an interface of yours can have them.
package flux
