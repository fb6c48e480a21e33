package observe

import (
	"context"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/scope"
)

// Skip returns ErrSkip for the callback of ctx, whose failure a handler has taken. Observers
// still count the failure, as they do one that a fallback hides.
func Skip(ctx context.Context, failure error) error {
	sc := scope.Of(ctx)
	if sc == nil || !sc.Observed() || gaugeOf(sc) == nil {
		return millrace.ErrSkip
	}
	gaugeOf(sc).countRaised()
	return &insight.HandledError{Failure: failure}
}

func (g *Gauge) countRaised() {
	for _, probe := range g.probes {
		probe.CountRaised()
	}
}
