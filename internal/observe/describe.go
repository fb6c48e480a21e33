package observe

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
)

// A Description is what a stage, and the marks on it, say of it.
type Description struct {
	meta.Stage
	placement
	node  meta.Node // under any marks
	inner *any      // what it was made of, if a mark says that it is an inner stream
	flow  meta.Flow
}

// A placement is what a stage does not know of itself.
type placement struct {
	known     meta.Facts
	requester *pool.Target // where requests come from, if that is promised
	label     string
	position  int
	role      insight.Role
	endsChain bool
	adapted   bool // it is a Flux as a Mono, or a Mono as a Flux
}

// unmark moves d past the marks at the end of its node.
// The mark that names the whole pipeline labels no stage.
func (d *Description) unmark(naming *meta.Mark) {
	for m := d.Mark; m != nil; m = d.Mark {
		if m != naming {
			d.label = cmp.Or(m.Label, d.label)
		}
		if m.Flow != nil {
			d.flow = m.Flow
		}
		d.inner, d.adapted = cmp.Or(d.inner, m.Element), d.adapted || m == meta.Adapter
		d.node, d.Stage = d.Upstream, *meta.StageOf(d.Upstream)
	}
}

// fits reports whether g was made for a stage like d. It runs for every call, and
// is written out because the compiler's comparison of structs is much slower.
func (d *Description) fits(g *Gauge) bool {
	was, facts := &g.placement, &g.facts
	return d.known == was.known && d.requester == was.requester && d.position == was.position && d.role == was.role &&
		d.adapted == was.adapted && d.Scheduler == g.scheduler && d.Concurrency == facts.Concurrency &&
		d.Name == facts.Operator && d.label == was.label &&
		(!d.known.Is(meta.Guarded) || (d.Guard == nil || d.Guard.String() == facts.GuardName()) && d.hasGuards(facts.GuardsAbove))
}

func (d *Description) facts() insight.Facts {
	facts := insight.Facts{
		Operator: d.Name, Label: d.label, Guard: d.Guard, Role: d.role, Position: d.position,
		Hop: d.Scheduler != nil && d.Name != "CancelOn", Concurrency: d.Concurrency, Buffer: d.Buffer,
		Inline: d.known.Is(meta.Inline), CallsInPlace: d.known.Is(meta.Calls),
		Splits: d.Traits&meta.Streams != 0, FromGroup: d.known.Is(meta.Tied),
	}
	for guard := range d.guardsAbove {
		facts.GuardsAbove = append(facts.GuardsAbove, guard)
	}
	if facts.Hop {
		facts.RunsOn = d.Scheduler
	} else if d.requester != nil || d.known.Traits&(meta.Pinned|meta.Detached) != 0 {
		facts.RunsOn = cmp.Or(d.known.Scheduler, d.requester)
	}
	return facts
}

// guardsAbove yields the names of the guards further up a chain that ends here.
func (d *Description) guardsAbove(yield func(string) bool) {
	for n := d.Upstream; d.endsChain && n != nil && n.Facts().Is(meta.Guarded); {
		stage := meta.StageOf(n)
		if stage.Guard != nil && !yield(stage.Guard.String()) {
			return
		}
		n = stage.Upstream
	}
}

func (d *Description) hasGuards(guards []string) bool {
	for guard := range d.guardsAbove {
		if len(guards) == 0 || guard != guards[0] {
			return false
		}
		guards = guards[1:]
	}
	return len(guards) == 0
}
