package observe

import (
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
	d := Description{Stage: *meta.StageOf(n), node: n, known: n.Facts(), requester: scheduler}
	d.unmark(o.naming)
	s := &insight.Stage{ID: o.stages, Facts: d.facts()}
	add := func(input meta.Node, role insight.Role, scheduler *pool.Target) {
		if o.stages == insight.MaxStages {
			o.truncated = true
			return
		}
		above := o.outline(input, scheduler)
		above.Role = role
		s.Inputs = append(s.Inputs, above)
	}
	if d.Name == "SubscribeOn" {
		scheduler = d.Scheduler
	}
	if d.Upstream != nil {
		add(d.Upstream, insight.Upstream, scheduler)
	}
	for _, other := range d.Others {
		add(other, insight.Other, scheduler)
	}
	return s
}
