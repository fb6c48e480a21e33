// Package resilience keeps a slow or failing dependency from taking the rest of
// a program with it.
//
// A [Bulkhead] limits how many calls run at once, a [RateLimit] how often they
// start, and a [Breaker] stops calling what keeps failing. Each is a [Guard]:
// make one for a dependency, share it among any number of pipelines and
// goroutines, and apply it with the Guard operator or with its Do method. A
// [Backoff] says when to try again.
//
// Constructors and options panic on a bad argument, with an error that wraps
// millrace.ErrInvalidArgument.
package resilience

import (
	"context"
	"errors"

	"github.com/millrace-go/millrace/internal/fault"
	"github.com/millrace-go/millrace/internal/permit"
)

// Refusals arrive wrapped in the guard's name and figures, so match them with [errors.Is].
var (
	// ErrSaturated is the refusal of a Bulkhead or a RateLimit.
	ErrSaturated = errors.New("millrace: saturated")
	// ErrOpen is the refusal of a Breaker.
	ErrOpen = errors.New("millrace: circuit open")
)

// A Guard is a [Bulkhead], a [RateLimit] or a [Breaker].
type Guard interface {
	// Do waits for the guard's consent and calls fn on the caller's goroutine. It
	// returns the refusal, the cause of ctx if that ends first, or the error of fn.
	Do(ctx context.Context, fn func(context.Context) error) error
	// Stats returns a snapshot.
	Stats() Stats
	// String returns the guard's name.
	String() string

	permit.Guard
}

// Stats is a snapshot of a guard. A field that does not apply to its Kind is zero.
type Stats struct {
	Name       string
	Kind       string // "bulkhead", "rate limit" or "breaker"
	State      string // a breaker's: "closed", "open" or "half-open"
	Permits    int    // a bulkhead's cap on InUse, or a rate limit's burst
	InUse      int    // calls that were admitted and have not returned
	MaxWaiting int    // a bulkhead's cap on Waiting
	Waiting    int    // callers that wait for their turn
	Admitted   int64
	Rejected   int64
}

type door = permit.Door

// guard is what every Guard has in common.
type guard struct {
	door
	name string
}

func checkName(constructor, name string) fault.Args {
	return fault.Check(constructor).That(name != "", "name", "empty", "one to show in errors")
}

// String returns the guard's name.
func (g *guard) String() string { return g.name }

// Do waits for the guard's consent and calls fn on the caller's goroutine. It
// returns the refusal, the cause of ctx if that ends first, or the error of fn.
// A panic in fn counts as a failure, gives the permit back, and goes on.
func (g *guard) Do(ctx context.Context, fn func(context.Context) error) error {
	if err := fault.Check("Do").Given("fn", fn != nil).Err; err != nil {
		return err
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ticket, err := permit.Enter(g)
	if err != nil {
		return err
	}
	defer ticket.Leave()
	if err := awaitTurn(ctx, ticket); err != nil {
		return err
	}
	err = errPanicked
	if ticket.Record != nil {
		defer func() { ticket.Record(permit.Verdict(ctx, err)) }()
	}
	err = fn(ctx)
	return err
}

var errPanicked = errors.New("millrace: the guarded function did not return")

func awaitTurn(ctx context.Context, ticket *permit.Ticket) error {
	if ticket.Turn == nil {
		return nil
	}
	select {
	case <-ticket.Turn.Done():
		return ticket.Refusal()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
