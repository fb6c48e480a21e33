// Package delivery processes the messages of a queue or a log at least once.
//
// A [Flow] is a stream that settles its own messages. Callbacks see plain values. A
// receipt travels beside each value, through changes of type, reordering, retries and
// batches, so no callback can lose an acknowledgement or send one early.
//
// A message is finished when every value that was made of it
//
//   - has reached [Flow.ForEach], which returned nil for it or for its batch,
//   - or was filtered, skipped with millrace.ErrSkip, or gave an empty inner stream.
//
// When a callback or an inner stream fails, the message goes to the handler of
// [OnFailure]. Without one the flow fails, as it always does after a panic. A message
// that is in flight when the flow fails or is cancelled is not finished.
//
// The refusal of a guard or a scheduler (resilience.ErrOpen, resilience.ErrSaturated or
// schedulers.ErrRejected) is no failure of the message, and the handler never sees it. The
// flow fails with it, and the message is not finished.
//
// [From] is for a source that acknowledges each message, and [Committed] for one that
// remembers a position. The operators keep the rules and the bounds of package flux.
package delivery
