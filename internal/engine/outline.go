package engine

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/pool"
)

// Explain describes last and the stages above it, without running any.
func Explain(last Node) insight.Explanation {
	id, naming := identify(last)
	o := outliner{naming: naming}
	root := o.outline(last, nil)
	return insight.Explain(id, root, o.truncated)
}

type outliner struct {
	naming    *mark
	stages    int
	truncated bool
}

// outline takes the scheduler that requests come from, if one is promised.
func (o *outliner) outline(n Node, home *pool.Target) *insight.Stage {
	o.stages++
	stage := unmarked(n).Stage()
	s := &insight.Stage{ID: o.stages, Facts: factsOf(n, stage, home, o.naming)}
	add := func(input Node, role insight.Role, home *pool.Target) {
		if o.stages == insight.MaxStages {
			o.truncated = true
			return
		}
		above := o.outline(input, home)
		above.Role = role
		s.Inputs = append(s.Inputs, above)
	}
	if stage.Name == "SubscribeOn" {
		home = stage.Scheduler
	}
	if stage.Upstream != nil {
		add(stage.Upstream, insight.Upstream, home)
	}
	for _, other := range stage.Others {
		add(other, insight.Other, home)
	}
	return s
}

// factsOf describes n, which is stage under any marks. The mark that names the
// whole pipeline labels no stage.
func factsOf(n Node, stage Stage, home *pool.Target, naming *mark) insight.Facts {
	known := n.facts()
	facts := insight.Facts{
		Operator: stage.Name, Hop: stage.Scheduler != nil && stage.Name != "CancelOn",
		Inline: known.traits&Inline != 0, Concurrency: stage.Concurrency, Buffer: stage.Buffer,
	}
	if facts.Hop {
		facts.RunsOn = stage.Scheduler
	} else if home != nil || known.traits&(pinned|Detached) != 0 {
		facts.RunsOn = cmp.Or(known.home, home)
	}
	for m := markOf(n); m != nil; m = markOf(m.src) {
		if m != naming {
			facts.Label = cmp.Or(m.label, facts.Label)
		}
	}
	return facts
}
