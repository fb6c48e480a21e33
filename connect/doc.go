// Package connect starts and ends streams at Go's own I/O: readers and writers,
// HTTP, database/sql, fs.FS, paged APIs, iterators, channels and RxGo. For a
// channel or an iter.Seq as a source, see flux.FromChan and flux.FromSeq.
//
// # Sources
//
// A source opens what it reads at the first demand of each subscription, reads on
// only while there is demand, and closes what it opened however the stream ends.
// Like flux.Create, it waits for I/O on the goroutine that brought the demand;
// SubscribeOn(schedulers.BoundedElastic()) moves it away.
//
// # Sinks
//
// A sink consumes its stream as Flux.Seq does, so a slow writer or receiver slows
// the source and blocks no scheduler. A failed write cancels the stream.
package connect
