// Package connect starts and ends streams at Go's own I/O: readers and writers,
// JSON Lines, CSV, HTTP, server-sent events, gRPC streams, database/sql,
// fs.FS, paged APIs, iterators, channels and RxGo. For a
// channel or an iter.Seq as a source, see flux.FromChan and flux.FromSeq.
//
// # Sources
//
// A source opens what it reads at the first demand of each subscription, reads on
// only while there is demand, and closes what it opened however the stream ends.
//
// [Receive], [FromRxGo] and the readers of an [Input] may be silent for long, so they
// wait on a goroutine of their own, which is also where the Input is called. The
// others, like flux.Create, wait on the goroutine that brought the demand, unless
// SubscribeOn moves them.
//
// # Sinks
//
// A sink consumes its stream as Flux.Seq does, so a slow writer or receiver slows
// the source and blocks no scheduler. It takes no element ahead, and a failed
// write cancels the stream.
package connect
