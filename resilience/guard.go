package resilience

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
	"github.com/millrace-go/millrace/internal/pool"
)

// Refusals arrive wrapped in the guard's name and figures, so match them with [errors.Is].
var (
	// ErrSaturated is the refusal of a guard that limits load.
	ErrSaturated = permit.ErrSaturated
	// ErrOpen is the refusal of a Breaker.
	ErrOpen = permit.ErrOpen
)

// ErrGranted is not a failure: it is the cause with which a guard ends the Turn of
// a [Permit] to let its call start.
var ErrGranted = permit.ErrGranted

// A Guard decides which calls may start. To write one, implement Enter and let Do
// call the function [Do]. All its methods must be safe for concurrent use.
type Guard interface {
	// Enter admits a call, queues it or refuses it, and does not block. A refusal should
	// wrap [ErrSaturated] or [ErrOpen], so that no breaker blames the dependency for it.
	Enter(ctx context.Context) (*Permit, error)
	// Do waits for the guard's consent and calls fn, as the function [Do] does.
	Do(ctx context.Context, fn func(context.Context) error) error
	// Stats returns a snapshot.
	Stats() Stats
	// String returns the guard's name.
	String() string
}

// A Permit is a guard's consent to a call, and the way it hears what becomes of it.
// Any field may be nil, and no function may block. A Permit does not change once
// Enter has returned it, so a guard may give the same one to many calls.
type Permit = struct {
	// Turn makes the call wait. The guard cancels it with [ErrGranted] or with a refusal.
	// It is a context so that a stream can wait for it on no goroutine.
	Turn context.Context
	// FirstElement is called when a guarded Flux sends its first element.
	FirstElement func()
	// Record is called at most once, as soon as the outcome is known: nil, an error or
	// a timeout. It is not called for the calls that a [Breaker] does not count.
	Record func(outcome error)
	// Release is called exactly once, and last: when the call has really returned, or when the
	// caller stops waiting, whatever has become of its Turn.
	Release func()
}

// Stats is a snapshot of a guard. A field that does not apply to its Kind is zero.
type Stats struct {
	Name       string
	Kind       string // "bulkhead", "rate limit", "breaker", or what another guard calls itself
	State      string // a breaker's: [Closed], [Open] or [HalfOpen]
	Permits    int    // a bulkhead's cap on InUse, or a rate limit's burst
	InUse      int    // calls that were admitted and have not returned
	MaxWaiting int    // a bulkhead's cap on Waiting
	Waiting    int    // callers that wait for their turn
	Admitted   int64
	Rejected   int64
}

// Do waits for the consent of guard and calls fn on the caller's goroutine. It
// returns the refusal, the cause of ctx if that ends first, or the error of fn.
// A panic in fn counts as a failure, gives the permit back, and goes on.
func Do(ctx context.Context, guard Guard, fn func(context.Context) error) error {
	if err := fault.Check("Do").NotNil("guard", guard).Given("fn", fn != nil).Err; err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var call permit.Call
	if err := call.Enter(ctx, guard); err != nil {
		return err
	}
	defer call.Leave()
	if turn := call.Turn(); turn != nil {
		pool.Await(ctx, turn.Done())
		if err := call.Resume(ctx); err != nil {
			return err
		}
	}
	if call.Records() {
		ctx = call.Watch(ctx, new(permit.Watch))
	}
	outcome := errPanicked
	defer func() { call.Record(ctx, outcome) }()
	outcome = fn(ctx)
	return outcome
}

var errPanicked = errors.New("millrace: the guarded function did not return")

func checkName(constructor, name string) fault.Args {
	return fault.Check(constructor).That(name != "", "name", "empty", "one to show in errors")
}

// errNotConstructed is the error of a value that no constructor made.
func errNotConstructed(kind string) error {
	return fmt.Errorf("%w: a %s must come from its constructor, New%[2]s", millrace.ErrInvalidArgument, kind)
}
