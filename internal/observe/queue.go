package observe

import (
	"reflect"
	"strings"

	"github.com/millrace-go/millrace"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/meta"
)

// follows reports whether the elements of input can be followed through the
// buffer of g: they leave it one by one, or all together as a slice.
func (g *Gauge) follows(input *Gauge) bool {
	isUpstream := input.facts.Role == insight.Upstream
	switch {
	case g.facts.Buffer == 0:
		return false
	case g.facts.Concurrency > 0:
		return !isUpstream && (g.others == nil || strings.HasPrefix(g.facts.Operator, "Merge"))
	case isUpstream && g.element.Kind() == reflect.Slice && g.element.Elem() == input.element:
		g.batches.Store(true)
		return true
	}
	return isUpstream && g.element == input.element
}

// Queues reports whether the stage's elements leave a buffer or enter one.
func (g *Gauge) Queues() bool { return g.traits.releases || g.traits.queued }

// Send notes that an element is being handed downstream.
func (g *Gauge) Send() {
	if g.batches.Load() {
		g.Meter.Release(millrace.Unbounded)
	} else if g.traits.releases {
		g.Meter.Release(1)
	}
	if g.traits.queued {
		g.below.hold()
	}
	g.Meter.Send()
}

// Sent notes that the downstream of a Flux has dealt with it.
func (g *Gauge) Sent(taken bool) {
	if g.traits.queued && !taken && !g.below.Meter.MakesCalls { // that one sent it on, and it was dropped below
		g.below.Meter.Release(1)
	}
	g.Meter.Sent(taken)
}

func (g *Gauge) hold() {
	switch {
	case g.Meter.MakesCalls:
		g.Meter.Result()
	case g.facts.Buffer == meta.Collects:
		g.Meter.Hold(millrace.Unbounded)
	default:
		g.Meter.Hold(int64(g.facts.Buffer))
	}
}
