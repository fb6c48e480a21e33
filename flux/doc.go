// Package flux builds streams of any number of elements.
//
// A [Flux] is an immutable recipe. Nothing runs until it is subscribed to, by
// [Flux.ForEach], [Flux.ToSlice], [Flux.Seq], [Flux.SubscribeFunc] or
// [Flux.Subscribe], and each subscription runs it afresh.
//
// # Rules for every operator
//
// These hold for mono.Mono too.
//
//   - Backpressure: no stage gets more than it asked for, and each doc states
//     what the stage holds. One that states nothing holds nothing.
//   - Context: the ctx given at subscription reaches every callback that takes
//     one. When it ends, the stream fails with its cause, and no operator recovers
//     from that. A callback's ctx is cancelled when its stream is cancelled or
//     fails, and at the latest when a concurrent stage or a Timeout below it has
//     ended, as with errgroup. A Guard may end it likewise.
//   - Waiting: the calls that block return only when every callback has returned.
//     [Flux.Timeout] is the way to stop waiting.
//   - Discards: an element that a stage took in and does not deliver goes to
//     [Flux.DoOnDiscard], once. That includes what a filter drops, and the element
//     whose callback failed.
//   - Errors: the first one wins, cancels the upstream, and overtakes queued
//     elements unless the doc says that it waits. Later ones go to the hook of
//     streamctx.WithDroppedErrorHook, by default slog.
//   - A panic or runtime.Goexit in a callback is a *millrace.PanicError. A full or
//     closed scheduler is schedulers.ErrRejected. A bad argument is
//     millrace.ErrInvalidArgument. All three arrive as the stream's error.
//   - Place: a stage's callbacks never overlap unless it takes a concurrency. They
//     run where [Flux.SubscribeOn] and [Flux.PublishOn] say, and otherwise on
//     whichever goroutine brought the element or the demand. Two things do not wait
//     for the scheduler of a PublishOn above them: what follows from a Timeout, and the
//     elements of a stream that is merged or raced with this one.
//
// # Why the methods have a type parameter
//
// Most methods have one, as in Take[_ lazy], that callers never write. Go compiles
// every plain method of Flux[T], and the operator behind it, for each element type
// in a package, but a generic method only where it is called. That keeps your
// builds fast.
package flux
