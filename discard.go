package millrace

// A DiscardReason says why an element was not delivered.
type DiscardReason string

// The reasons for a discard.
const (
	// DiscardFiltered is for an element that an operator is meant to leave out, as Filter,
	// Skip, Sample and OnBackpressureDrop are.
	DiscardFiltered DiscardReason = "filtered"
	// DiscardSkipped is for an element whose callback returned [ErrSkip].
	DiscardSkipped DiscardReason = "skipped"
	// DiscardFailed is for an element whose callback returned another error, or panicked.
	DiscardFailed DiscardReason = "failed"
	// DiscardCancelled is for an element that was on its way when its stream was cancelled
	// or failed for another reason.
	DiscardCancelled DiscardReason = "cancelled"
)
