package observe

import (
	"slices"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/scope"
)

// A position is the note that says where a Scope stands.
type position struct {
	below   *Gauge    // the stage that the Scope belongs to; nil outside a named pipeline
	unnamed meta.Node // a stream that is known to have no name

	keeps bool // only Monos start here, one at a time
	kept  []*Gauge
	last  *Gauge

	isSlot  bool
	element any // of a Slot, for the tracer
}

// gaugeOf returns the stage of a named pipeline that sc belongs to, or nil.
func gaugeOf(sc *scope.Scope) *Gauge {
	if here := sc.Note[position](); here != nil {
		return here.below
	}
	return nil
}

const (
	// mostOthers is how many further streams are told apart. More are summed, as inner ones are.
	mostOthers = 16
	// deepestWrapping is how many stages an operator may put around its upstream unseen.
	deepestWrapping = 4
)

// relate sets what d is to the stage below. It reports false if d is that stage
// itself under a mark, or only part of how it is built.
func (p *position) relate(d *Description) (visible bool) {
	g := p.below
	switch {
	case g.below == nil, d.node == g.upstream && !p.isSlot && d.inner == nil:
		d.role = insight.Upstream
		return true
	case d.node == g.node:
		return false
	case p.isSlot, d.inner != nil && g.others == nil:
		d.role = insight.Inner
		return true
	}
	var declared bool
	if d.role, d.position, declared = g.declares(d.node); declared {
		return true
	}
	d.role, d.position = insight.Inner, 0
	ownPart := d.Name == g.facts.Operator && (d.Upstream == nil || d.Upstream == g.upstream)
	return !ownPart && !d.Internal && !g.isWrappedBy(d)
}

func (g *Gauge) declares(n meta.Node) (role insight.Role, position int, ok bool) {
	if n = meta.Unmarked(n); n == meta.Unmarked(g.upstream) {
		return insight.Upstream, 0, true
	}
	if len(g.others) > mostOthers {
		return 0, 0, false
	}
	i := slices.IndexFunc(g.others, func(other meta.Node) bool { return meta.Unmarked(other) == n })
	return insight.Other, i, i >= 0
}

// isWrappedBy reports whether d leads up to one of the stage's declared inputs. A Mono
// wraps only its further streams.
func (g *Gauge) isWrappedBy(d *Description) bool {
	if g.Meter.Single && !g.placement.adapted && g.others == nil {
		return false
	}
	for n, depth := d.Upstream, 0; n != nil && depth < deepestWrapping; n, depth = meta.StageOf(n).Upstream, depth+1 {
		if _, _, declared := g.declares(n); declared {
			return true
		}
	}
	return false
}

func (p *position) takeElement(d *Description) (element any) {
	if d.inner != nil {
		return *d.inner
	}
	if p.isSlot {
		element, p.element = p.element, nil
	}
	return element
}
