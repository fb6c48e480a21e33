package observe

import (
	"cmp"

	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/pool"
)

// Explain describes last and the stages above it, without running any.
func Explain(last meta.Node) insight.Explanation {
	id, naming := meta.Identify(last)
	o := outliner{naming: naming}
	root := o.outline(last, nil)
	return insight.Explain(id, root, o.truncated)
}

type outliner struct {
	naming    *meta.Mark
	stages    int
	truncated bool
}

// outline takes the scheduler that requests come from, if one is promised.
func (o *outliner) outline(n meta.Node, scheduler *pool.Target) *insight.Stage {
	o.stages++
	stage := meta.Unmarked(n).Stage()
	s := &insight.Stage{ID: o.stages, Facts: factsOf(n, stage, scheduler, o.naming)}
	add := func(input meta.Node, role insight.Role, scheduler *pool.Target) {
		if o.stages == insight.MaxStages {
			o.truncated = true
			return
		}
		above := o.outline(input, scheduler)
		above.Role = role
		s.Inputs = append(s.Inputs, above)
	}
	if stage.Name == "SubscribeOn" {
		scheduler = stage.Scheduler
	}
	if stage.Upstream != nil {
		add(stage.Upstream, insight.Upstream, scheduler)
	}
	for _, other := range stage.Others {
		add(other, insight.Other, scheduler)
	}
	return s
}

// factsOf describes n, which is stage under any marks. The mark that names the
// whole pipeline labels no stage.
func factsOf(n meta.Node, stage meta.Stage, scheduler *pool.Target, naming *meta.Mark) insight.Facts {
	known := n.Facts()
	facts := insight.Facts{
		Operator: stage.Name, Hop: stage.Scheduler != nil && stage.Name != "CancelOn",
		Inline: known.Is(meta.Inline), CallsInPlace: known.Is(meta.Calls), Concurrency: stage.Concurrency, Buffer: stage.Buffer,
	}
	if facts.Hop {
		facts.RunsOn = stage.Scheduler
	} else if scheduler != nil || known.Traits&(meta.Pinned|meta.Detached) != 0 {
		facts.RunsOn = cmp.Or(known.Scheduler, scheduler)
	}
	for m := range meta.Marks(n) {
		if m != naming {
			facts.Label = cmp.Or(m.Label, facts.Label)
		}
	}
	return facts
}
