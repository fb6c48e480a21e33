package registry

import (
	"context"
	"strings"
	"testing"

	"github.com/millrace-go/millrace/flux"
	"github.com/millrace-go/millrace/internal/insight"
	"github.com/millrace-go/millrace/internal/observe"
)

var _ = rows(
	op("Flux.Name", 0, func(_ *env, f F) F { return f.Name("name") }),
	op("Flux.Tag", 0, func(_ *env, f F) F { return f.Tag("key", "value") }),
	op("Flux.Checkpoint", 0, func(_ *env, f F) F { return f.Checkpoint("label") }),
	monoOp("Mono.Name", 0, func(_ *env, m M) M { return m.Name("name") }),
	monoOp("Mono.Tag", 0, func(_ *env, m M) M { return m.Tag("key", "value") }),
	monoOp("Mono.Checkpoint", 0, func(_ *env, m M) M { return m.Checkpoint("label") }),
	testedBy("Flux.Explain Mono.Explain", "TestExplainRunsNothing"),
)

// Watching must change no operator's behaviour, and must let go of every subscription.
func TestOperatorsWhileWatched(t *testing.T) {
	for _, r := range registry {
		if r.build == nil {
			continue
		}
		t.Run(strings.Join(r.names, ","), func(t *testing.T) {
			monitor, build := new(insight.Monitor), r.build
			r.build = func(e *env) flux.Flux[any] {
				return build(e).Name("watched").ContextWrite(func(ctx context.Context) context.Context {
					return observe.With(ctx, monitor, nil)
				})
			}
			checkCompletion(t, r)
			checkCancel(t, r)
			pipelines, _ := monitor.Snapshot()
			if len(pipelines) == 0 {
				t.Fatal("no pipeline was seen")
			}
			for _, p := range pipelines {
				for stage := range p.Consumer.All() {
					if stage.Active != 0 {
						t.Errorf("%s still has %d subscriptions", stage.Title(), stage.Active)
					}
				}
			}
		})
	}
}
