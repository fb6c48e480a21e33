package operators

import (
	"math"

	"github.com/millrace-go/millrace/internal/meta"
	"github.com/millrace-go/millrace/internal/stream"
)

// withPrefetch completes the description of a stage that runs all its streams at
// once, and holds up to prefetch elements of each.
func withPrefetch(stage meta.Stage, prefetch int) meta.Stage {
	if stage.Concurrency = len(stage.Others); stage.Upstream != nil {
		stage.Concurrency++
	}
	stage.Buffer = int(min(stream.Times(int64(stage.Concurrency), int64(prefetch)), math.MaxInt))
	return stage
}
