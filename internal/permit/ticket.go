package permit

import "context"

// A Ticket is a Call for a stream, which has no Watch.
type Ticket struct {
	// Turn is nil if the caller may go on at once. Otherwise it ends with
	// ErrGranted or a refusal.
	Turn context.Context
	// Record, if set, takes the outcome as soon as it is known. The first call counts.
	Record func(outcome error)

	call Call
}

// Enter returns a ticket, or the guard's refusal.
func Enter(g Guard) (*Ticket, error) {
	t := new(Ticket)
	if err := t.call.Enter(context.Background(), g); err != nil {
		return nil, err
	}
	t.Turn = t.call.Turn()
	if t.call.Records() {
		t.Record = func(outcome error) { t.call.Record(context.Background(), outcome) }
	}
	return t, nil
}

// Refusal returns why the Turn, which has ended, did not come, or nil.
func (t *Ticket) Refusal() error { return t.call.Resume(context.Background()) }

// Leave is [Call.Leave].
func (t *Ticket) Leave() { t.call.Leave() }
