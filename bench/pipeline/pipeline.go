// Package pipeline builds whole pipelines from named parts, each beside the same
// work in rill, ro, errgroup and conc.
package pipeline

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/destel/rill"
	"github.com/samber/ro"

	"github.com/millrace-go/millrace/bench/work"
	"github.com/millrace-go/millrace/flux"
)

type (
	item       = work.Item
	stream     = flux.Flux[item]
	rillStream = <-chan rill.Try[item]
	observable = ro.Observable[item]
	// A loop is a stream in plain Go: it calls emit for each element, until an error.
	loop func(emit func(item) error) error
)

// A Pipeline is a source, stages and a way out.
type Pipeline struct {
	source source
	stages []stage
	exit   exit
}

const mostStages = 4

// Draw picks a source, one to four stages and a way out.
func Draw(random *rand.Rand) Pipeline {
	p := Pipeline{source: sources[random.IntN(len(sources))], exit: exits[random.IntN(len(exits))]}
	for count := 1 + random.IntN(mostStages); len(p.stages) < count; {
		// The checksum must not depend on which call answers first.
		if s := stages[random.IntN(len(stages))]; p.ordered() || !s.needsOrder {
			p.stages = append(p.stages, s)
		}
	}
	return p
}

// Of returns the pipeline of the parts with these names. It panics if one is unknown.
func Of(sourceName string, stageNames []string, exitName string) Pipeline {
	p := Pipeline{
		source: sources[slices.IndexFunc(sources, func(s source) bool { return s.name == sourceName })],
		exit:   exits[slices.IndexFunc(exits, func(e exit) bool { return e.name == exitName })],
	}
	for _, name := range stageNames {
		p.stages = append(p.stages, stages[slices.IndexFunc(stages, func(s stage) bool { return s.name == name })])
	}
	return p
}

// String spells the pipeline out.
func (p Pipeline) String() string {
	names := []string{p.source.name}
	for _, s := range p.stages {
		names = append(names, s.name)
	}
	return strings.Join(append(names, p.exit.name), ".")
}

func (p Pipeline) has(test func(stage) bool) bool { return slices.ContainsFunc(p.stages, test) }

func (p Pipeline) ordered() bool { return !p.has(func(s stage) bool { return s.unordered }) }

// A runner runs the pipeline once, and adds what comes out to sum.
type runner func(ctx context.Context, in *input, sum *checksum) error

func (p Pipeline) inMillrace(ctx context.Context, in *input, sum *checksum) error {
	s := p.source.flux(ctx, in)
	for i := range p.stages {
		s = p.stages[i].flux(s)
	}
	return p.exit.flux(ctx, s, sum)
}

// inRill needs no further channel for a producer or a consumer: its streams are channels.
func (p Pipeline) inRill(ctx context.Context, in *input, sum *checksum) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := toRill(p.source.plain(ctx, in), len(in.items))
	for i := range p.stages {
		s = p.stages[i].rill(ctx, s)
	}
	return p.exit.plain(func(emit func(item) error) error { return rill.ForEach(s, 1, emit) }, sum)
}

func (p Pipeline) inRo(ctx context.Context, in *input, sum *checksum) error {
	s := toRo(p.read(ctx, in))
	for i := range p.stages {
		s = p.stages[i].ro(s)
	}
	return p.write(ctx, fromRo(ctx, s), in, sum)
}

// inLoops runs the pipeline in plain Go, and leaves its concurrent calls to a library.
func (p Pipeline) inLoops(calls callAll) runner {
	return func(ctx context.Context, in *input, sum *checksum) error {
		s := p.read(ctx, in)
		for i := range p.stages {
			if stage := &p.stages[i]; stage.concurrent {
				s = calls(ctx, s, len(in.items))
			} else {
				s = stage.plain(ctx, s, len(in.items))
			}
		}
		return p.write(ctx, s, in, sum)
	}
}

func (p Pipeline) read(ctx context.Context, in *input) loop {
	if p.source.producer {
		return acrossChannel(ctx, p.source.plain(ctx, in), len(in.items))
	}
	return p.source.plain(ctx, in)
}

func (p Pipeline) write(ctx context.Context, s loop, in *input, sum *checksum) error {
	if p.exit.channel {
		s = acrossChannel(ctx, s, len(in.items))
	}
	return p.exit.plain(s, sum)
}
